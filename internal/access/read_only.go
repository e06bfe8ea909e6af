package access

import (
	"context"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/stage"
)

// ReadOnly returns a backend whose Create and Delete fail with catalog.ErrReadOnly.
func ReadOnly(backend stage.Backend) stage.Backend {
	return withAbilitiesOf(backend, readOnlyBackend{backend})
}

type readOnlyBackend struct{ stage.Backend }

func (readOnlyBackend) Create(context.Context, string, stage.CreateMode) (stage.Writer, error) {
	return nil, catalog.ErrReadOnly
}

func (readOnlyBackend) Delete(context.Context, string, string) error { return catalog.ErrReadOnly }

func (b readOnlyBackend) Watch(ctx context.Context, prefix string) (stage.Subscription, error) {
	return b.Backend.(stage.Watcher).Watch(ctx, prefix)
}

// restrict returns a stage as this lake may use it.
func (m *Manager) restrict(s *stage.Stage) *stage.Stage {
	if !m.config.ReadOnly {
		return s
	}
	return stage.New(s.Name(), s.URL(), ReadOnly(s.Backend()))
}
