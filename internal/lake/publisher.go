package lake

import (
	"context"

	"github.com/penstock/penstock/internal/catalog"
)

// Publisher is package iceberg, which the rest must not link.
type Publisher interface {
	// Run publishes in the background, until the context ends.
	Run(ctx context.Context, l *Lake)
	// Publish brings what other engines see of a table up to date. If the table is gone,
	// or is not to be published, they see nothing, and the result is zero. With force,
	// it starts afresh, whatever others have written.
	Publish(ctx context.Context, l *Lake, tableID string, force bool) (Publication, error)
	// Forget is Publish, and also expires each snapshot that may have a file which had left the table by that commit.
	Forget(ctx context.Context, l *Lake, tableID string, seq int64) error
	// Check returns why this process cannot publish a table, if its own options say so.
	Check(l *Lake, stored catalog.Publication) error
}

// PublishError is table.PublishStatus.Error.
func (l *Lake) PublishError(stored catalog.Publication) string {
	isIceberg := stored.Table != nil && stored.Table.Definition.Iceberg != nil
	if stored.Fault.Message != "" || !isIceberg || l.Publisher == nil {
		return stored.Fault.Message
	}
	if err := l.Publisher.Check(l, stored); err != nil {
		return err.Error()
	}
	return ""
}

// PublisherOptions is table.Publisher. Only a struct with a [PublisherAccessor] has its method.
type PublisherOptions interface {
	maker() PublisherMaker
}

// PublisherMaker is what a [PublisherAccessor] leads to.
type PublisherMaker interface {
	NewPublisher(PublisherOptions) Publisher
}

// PublisherAccessor is a wiring.Accessor for a package that its caller must not import.
type PublisherAccessor[T PublisherMaker] struct{}

func (PublisherAccessor[T]) maker() PublisherMaker { return *new(T) }

// NewPublisher returns the publisher that has those options.
func NewPublisher(o PublisherOptions) Publisher { return o.maker().NewPublisher(o) }

// Publication is table.Publication.
type Publication struct {
	Location, MetadataLocation string
	SnapshotID                 int64
}
