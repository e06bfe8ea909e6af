package channel

import (
	"context"
	"iter"
)

// Source is an ordered log that can be read again from a position, such as a
// partition of a topic, or a file. penstock.DB.Ingest delivers it exactly once.
type Source interface {
	// Read yields what comes after a position, or from the start if that is
	// empty. It may wait for more until the context ends. If the position is no
	// longer to be had, it must yield a [Permanent] error, and not skip.
	Read(ctx context.Context, after string) iter.Seq2[Message, error]
}

// Message is some rows of a [Source].
type Message struct {
	_ struct{} // literals must name their fields, so that there can be more
	// Rows may be none, to move past what is not to be loaded.
	Rows Rows
	// Position is where Read resumes after these rows. It must not be empty.
	Position string

	timeline string // of the position; see catalog.Channel
}

// Permanent marks an error of a Source as one that reading again cannot fix.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// IngestOptions are those of penstock.DB.Ingest. The zero value is the default.
type IngestOptions struct {
	// Options are the channel's. Tell the source what it may discard from OnCommit.
	Options
	// MaxRetries is how many failures in a row are retried: after a second,
	// doubling to a minute. Progress, or ten minutes with no failure, resets the
	// count. The default is 5. A negative number is none.
	MaxRetries int
	// OnRetry is told of each failure that is retried, counted from 1.
	OnRetry func(failures int, cause error)

	// Only the module's own connectors set these. See NewConnectorOptions.
	mergeOrigin func(stored string) (merged string, ok bool)
	beforeRead  func(c *Channel, timeline string)
}
