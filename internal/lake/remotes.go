package lake

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/penstock/penstock/internal/endpoint"
	"github.com/penstock/penstock/stage"
)

// Family returns a URL as its cloud's events spell it: S3 has several schemes.
func Family(url string) string {
	if scheme, rest, _ := strings.Cut(url, "://"); slices.Contains([]string{"s3compat", "s3gov", "s3china"}, scheme) {
		return "s3://" + rest
	}
	return url
}

// Opener returns the one for a URL.
func (l *Lake) Opener(url string) (stage.Opener, error) {
	scheme, _, _ := strings.Cut(url, "://")
	family, _, _ := strings.Cut(Family(url), "://")
	for _, served := range []string{scheme, family} {
		if opener := l.Openers[served]; opener != nil {
			return opener, nil
		}
	}
	return nil, fmt.Errorf("Options.Backends has no opener for %q URLs", scheme)
}

// remotes keeps the backends that were used last, with their connections and tokens.
type remotes struct {
	mu   sync.Mutex
	kept []remote // the latest last
}

type remote struct {
	key     remoteKey
	backend stage.Remote
}

// remoteKey is all that decides where a backend's requests go, and with which credentials.
type remoteKey struct {
	url     string
	access  stage.Access
	trusted bool
}

func (r *remotes) open(ctx context.Context, opener stage.Opener, url string, access stage.Access) (stage.Backend, error) {
	const mostKept = 256
	if err := endpoint.Check(url, access); err != nil { // a user's own opener would not
		return nil, err
	}
	key := remoteKey{url, access, endpoint.IsTrusted(ctx)}
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.kept, func(k remote) bool { return k.key == key }); i >= 0 {
		found := r.kept[i]
		r.kept = append(slices.Delete(r.kept, i, i+1), found)
		return found.backend, nil
	}
	backend, err := opener.Open(ctx, url, access)
	if err != nil {
		return nil, err
	}
	if opened, ok := backend.(stage.Remote); ok {
		r.kept = append(r.kept, remote{key, opened})
	}
	if len(r.kept) > mostKept {
		r.kept[0].backend.CloseIdleConnections()
		r.kept = slices.Delete(r.kept, 0, 1)
	}
	return backend, nil
}

func (r *remotes) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, k := range r.kept {
		k.backend.CloseIdleConnections()
	}
}
