package lake

import (
	"context"

	"github.com/penstock/penstock/internal/catalog"
)

// Find looks an object up by the text of its name.
func Find[D catalog.Definition](ctx context.Context, l *Lake, name string) (catalog.Object[D], error) {
	return catalog.Lookup[D](ctx, l.Catalog, name)
}

// Names lists the objects of one kind, in order.
func Names[D catalog.Definition](ctx context.Context, l *Lake) ([]string, error) {
	all, err := catalog.List[D](ctx, l.Catalog)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, o := range all {
		names = append(names, o.Name.String())
	}
	return names, nil
}
