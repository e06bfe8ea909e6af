package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wake"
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
}

// Permanent marks an error of a Source as one that reading again cannot mend.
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
	// doubling to a minute. Progress, or ten minutes with no failure, ends a row.
	// The default is 5. A negative number is none.
	MaxRetries int
	// OnRetry is told of each failure that is retried, counted from 1.
	OnRetry func(failures int, cause error)
}

// calm is how long an idle source must go without failing for its earlier failures to be forgotten.
const calm = 10 * time.Minute

// Ingest is penstock.DB.Ingest.
func (e *engine) Ingest(ctx context.Context, table catalog.Table, name string, source Source, options []IngestOptions) error {
	o, err := lake.AtMostOne(options)
	if err := cmp.Or(err, o.complete(), types.CheckName(name)); err != nil {
		return fmt.Errorf("ingest: %w", err)
	}
	if source == nil {
		return errors.New("ingest: the source is nil")
	}
	ctx, end, err := e.lake.Begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	var c *Channel
	for failures, position := 0, ""; ; {
		// A handle that is still good is kept, since to open again would take the
		// channel back from whoever has fenced it meanwhile.
		if c == nil {
			c, err = e.Open(ctx, table, name, []Options{o.Options})
		}
		if c != nil {
			began := time.Now()
			if err = c.ingest(ctx, source); c.OffsetToken() != position || time.Since(began) > calm {
				failures, position = 0, c.OffsetToken()
			}
		}
		if failures++; err == nil || ctx.Err() != nil || isPermanent(err) || failures > cmp.Or(o.MaxRetries, 5) {
			return c.finish(ctx, err)
		}
		e.lake.Logger.WarnContext(ctx, "ingestion failed, and will resume", "table", table.Name.String(), "channel", name, "failures", failures, "error", err)
		if o.OnRetry != nil {
			o.OnRetry(failures, err)
		}
		if !wake.Sleep(ctx, nil, wake.Backoff(failures)) {
			return c.finish(ctx, context.Cause(ctx))
		}
		if c != nil && c.failure() != nil {
			if err := c.stillHeld(ctx); err != nil {
				return err
			}
			c = nil
		}
	}
}

func isPermanent(err error) bool {
	_, marked := errors.AsType[permanent](err)
	_, badRow := errors.AsType[*format.RowError](err)
	for _, final := range []error{ErrFenced, ErrOriginChanged, catalog.ErrNotFound, catalog.ErrClosed} {
		marked = marked || errors.Is(err, final)
	}
	return marked || badRow
}

// ingest reads from the committed position, and commits all that it has read.
func (c *Channel) ingest(ctx context.Context, source Source) error {
	// A commit can fail while the source waits for more, and must be retried then.
	reading, stop := context.WithCancelCause(ctx)
	c.stream.mu.Lock()
	c.onEnd = stop
	c.stream.mu.Unlock()
	defer stop(nil)

	err := c.failure()
	if err == nil {
		err = c.appendAll(reading, source)
	}
	_, flushErr := c.Flush(context.WithoutCancel(ctx))
	return cmp.Or(flushErr, context.Cause(ctx), err)
}

func (c *Channel) appendAll(ctx context.Context, source Source) error {
	for message, err := range source.Read(ctx, c.OffsetToken()) {
		if err != nil {
			return fmt.Errorf("the source of channel %q: %w", c.name, err)
		}
		if message.Position == "" {
			return Permanent(fmt.Errorf("the source of channel %q gave a message with no position", c.name))
		}
		if err := c.Append(ctx, message.Position, message.Rows); err != nil {
			// Unless the handle has failed, it is the message that is wrong.
			return Permanent(err)
		}
	}
	return nil
}

func (c *Channel) failure() error {
	c.stream.mu.Lock()
	defer c.stream.mu.Unlock()
	return c.wrap(c.err)
}

// stillHeld returns ErrFenced if the catalog shows another holder.
func (c *Channel) stillHeld(ctx context.Context) error {
	l := c.stream.engine.lake
	holders, err := l.Catalog.Holders(ctx, c.stream.table, []string{c.name}, l.Now())
	if err == nil && holders[c.name] != c.holder {
		return c.wrap(ErrFenced)
	}
	return nil
}

// finish closes the handle, which may be nil, and returns why ingestion ended.
func (c *Channel) finish(ctx context.Context, cause error) error {
	if c == nil {
		return cause
	}
	return cmp.Or(cause, c.Close(context.WithoutCancel(ctx)))
}
