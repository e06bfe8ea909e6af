package access

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/penstock/penstock/internal/endpoint"
	"github.com/penstock/penstock/stage"
)

const maxCachedBackends = 256

// Backends opens remote storage. It caches the backends that were used last,
// with their connections and tokens. It is safe for concurrent use.
type Backends struct {
	openers map[string]stage.Opener // by scheme

	mu    sync.Mutex
	cache []cachedBackend // the most recently used comes last
}

type cachedBackend struct {
	key     backendKey
	backend stage.Remote
}

// backendKey is all that decides where a backend's requests go, and with which credentials.
type backendKey struct {
	url     string
	access  stage.Access
	trusted bool
}

// NewBackends takes the openers by their schemes.
func NewBackends(openers map[string]stage.Opener) *Backends { return &Backends{openers: openers} }

func (b *Backends) opener(url string) (stage.Opener, error) {
	scheme, _, _ := strings.Cut(url, "://")
	if opener := b.openers[scheme]; opener != nil {
		return opener, nil
	}
	normalized, _, _ := strings.Cut(NormalizeScheme(url), "://")
	if opener := b.openers[normalized]; opener != nil {
		return opener, nil
	}
	return nil, notGiven{fmt.Errorf("Options.Backends has no opener for %q URLs", scheme)}
}

// Open returns the backend at a URL, with no guard on its paths.
func (b *Backends) Open(ctx context.Context, url string, access stage.Access) (stage.Backend, error) {
	opener, err := b.opener(url)
	if err != nil {
		return nil, err
	}
	if err := endpoint.Check(url, access); err != nil { // a user's own opener would not check
		return nil, err
	}
	key := backendKey{url: url, access: access, trusted: endpoint.IsTrusted(ctx)}

	b.mu.Lock()
	defer b.mu.Unlock()
	if cached := b.lookUp(key); cached != nil {
		return cached, nil
	}
	backend, err := openRecovering(ctx, opener, url, access)
	if err != nil {
		return nil, notGiven{err} // an opener makes no request, so only its own settings fail it
	}
	if remote, ok := backend.(stage.Remote); ok {
		b.add(key, remote)
	}
	return backend, nil
}

// lookUp returns a cached backend, or nil, and marks it as the most recently used.
func (b *Backends) lookUp(key backendKey) stage.Remote {
	i := slices.IndexFunc(b.cache, func(c cachedBackend) bool { return c.key == key })
	if i < 0 {
		return nil
	}
	found := b.cache[i]
	b.cache = append(slices.Delete(b.cache, i, i+1), found)
	return found.backend
}

func (b *Backends) add(key backendKey, backend stage.Remote) {
	b.cache = append(b.cache, cachedBackend{key, backend})
	if len(b.cache) > maxCachedBackends {
		b.cache[0].backend.CloseIdleConnections()
		b.cache = slices.Delete(b.cache, 0, 1)
	}
}

// CloseIdleConnections closes those of every cached backend.
func (b *Backends) CloseIdleConnections() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, c := range b.cache {
		c.backend.CloseIdleConnections()
	}
}
