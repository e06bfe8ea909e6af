package access

import (
	"context"
	"path"
	"slices"

	"github.com/penstock/penstock/stage"
)

// guard is a backend that enforces a policy on another. It judges a file by its
// path, and by where a symbolic link leads.
type guard struct {
	backend stage.Backend
	url     string // of the backend's root
	policy  policy
}

func newGuard(backend stage.Backend, url string, p policy) stage.Backend {
	return withAbilitiesOf(backend, guard{backend: backend, url: url, policy: p})
}

func (g guard) List(ctx context.Context, prefix, token string) ([]stage.File, string, error) {
	if g.policy.refusesListing(prefix) {
		return nil, "", g.policy.refusal(prefix)
	}
	page, next, err := g.backend.List(ctx, prefix, token)
	return slices.DeleteFunc(page, g.hidesFile), next, err
}

func (g guard) Stat(ctx context.Context, path string) (stage.File, error) {
	if g.policy.forbids(path) {
		return stage.File{}, g.policy.refusal(path)
	}
	file, err := g.backend.Stat(ctx, path)
	if err != nil {
		return file, err
	}
	if g.forbidsFile(file) {
		return stage.File{}, g.policy.refusal(path)
	}
	return file, nil
}

func (g guard) Open(ctx context.Context, file stage.File) (stage.Reader, error) {
	if g.forbidsFile(file) {
		return nil, g.policy.refusal(file.Path)
	}
	return g.backend.Open(ctx, file)
}

func (g guard) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	if g.forbidsChange(path) {
		return nil, g.policy.refusal(path)
	}
	return g.backend.Create(ctx, path, mode)
}

func (g guard) Delete(ctx context.Context, path, version string) error {
	if g.forbidsChange(path) {
		return g.policy.refusal(path)
	}
	return g.backend.Delete(ctx, path, version)
}

func (g guard) hidesFile(file stage.File) bool {
	return g.policy.hides(file.Path) || g.policy.hides(file.Target)
}

func (g guard) forbidsFile(file stage.File) bool {
	return g.policy.forbids(file.Path) || g.policy.forbids(file.Target)
}

// forbidsChange judges a file that need not exist, so it follows the links of the file's folder.
func (g guard) forbidsChange(name string) bool {
	if g.policy.forbids(name) {
		return true
	}
	folder, _ := path.Split(name)
	if folder == "" || !IsLocal(g.url) {
		return false
	}
	resolved, isWithin := RelativePath(g.url, g.url+folder)
	return isWithin && g.policy.forbids(resolved+"/")
}

func (g guard) Watch(ctx context.Context, prefix string) (stage.Subscription, error) {
	if g.policy.refusesListing(prefix) {
		return nil, g.policy.refusal(prefix)
	}
	subscription, err := g.backend.(stage.Watcher).Watch(ctx, prefix)
	if err != nil {
		return nil, err
	}
	return guardedSubscription{subscription, g.policy}, nil
}

type guardedSubscription struct {
	stage.Subscription
	policy policy
}

func (s guardedSubscription) Receive(ctx context.Context, wait bool) (stage.Delivery, error) {
	for {
		d, err := s.Subscription.Receive(ctx, wait)
		d.Events = slices.DeleteFunc(d.Events, func(event stage.Event) bool { return s.policy.hides(event.Path) })
		hasNews := len(d.Events) > 0 || d.Lost
		if err != nil || hasNews || !wait {
			return d, err
		}
	}
}
