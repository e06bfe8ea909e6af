package iceberg

import (
	"context"
	"sync"

	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/stage"
)

var ForEngines = forEngines

// Through returns a publisher that wraps the backend of its lake's data, which keeps its location.
func Through(p Publisher, wrap func(stage.Backend) stage.Backend) lake.PublisherOptions {
	return &wrapping{publisher: publisher(p), wrap: wrap}
}

type wrapping struct {
	publisher
	wrap func(stage.Backend) stage.Backend
	once sync.Once
}

func (w *wrapping) working() lake.Publisher { return w }

func (w *wrapping) Publish(ctx context.Context, l *lake.Lake, tableID string, force bool) (lake.Publication, error) {
	w.once.Do(func() { l.Data = w.wrap(l.Data) })
	return w.publisher.Publish(ctx, l, tableID, force)
}
