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

	timeline string // of the position; see catalog.Channel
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

	// These are set by the module's own connectors.
	mergeOrigin func(stored string) (merged string, ok bool)
	onOpen      func(*Channel)
}

// calm is how long an idle source must go without failing for its earlier failures to be forgotten.
const calm = 10 * time.Minute

// Ingest is penstock.DB.Ingest.
func (e *engine) Ingest(ctx context.Context, table catalog.Table, name string, source Source, options []IngestOptions) error {
	o, err := lake.AtMostOne(options)
	if err != nil {
		return fmt.Errorf("ingest: %w", err)
	}
	if err := o.completeFor(name); err != nil {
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
	in := ingestion{engine: e, table: table, source: source, options: o}
	in.opening = catalog.OpenRequest{Name: name, By: catalog.OwnerProgram, MergeOrigin: o.mergeOrigin}
	err = in.run(ctx)
	if in.channel == nil {
		return err
	}
	// Each try ends with a flush, so the handle's error is no news after a failure.
	closeErr := in.channel.Close(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	return closeErr
}

// ingestion is one call of Ingest.
type ingestion struct {
	*engine
	table   catalog.Table
	source  Source
	options IngestOptions

	opening  catalog.OpenRequest
	channel  *Channel // nil until it is opened, and after it has failed
	position string   // as committed at the latest failure
	failures int      // in a row
}

func (in *ingestion) run(ctx context.Context) error {
	for {
		err := in.try(ctx)
		in.failures++
		if err == nil || ctx.Err() != nil || isPermanent(err) || in.failures > cmp.Or(in.options.MaxRetries, 5) {
			return err
		}
		in.lake.Logger.WarnContext(ctx, "ingestion failed, and will resume",
			"table", in.table.Name.String(), "channel", in.opening.Name, "failures", in.failures, "error", err)
		if in.options.OnRetry != nil {
			in.options.OnRetry(in.failures, err)
		}
		if !wake.Sleep(ctx, nil, wake.Backoff(in.failures)) {
			return context.Cause(ctx)
		}
		if in.channel != nil && in.channel.failure() != nil {
			in.channel = nil
		}
	}
}

// try reads the source until it ends or fails.
func (in *ingestion) try(ctx context.Context) error {
	if in.channel == nil {
		if err := in.openChannel(ctx); err != nil {
			return err
		}
	}
	began := time.Now()
	err := in.channel.ingest(ctx, in.source)
	if token := in.channel.OffsetToken(); token != in.position || time.Since(began) > calm {
		in.failures, in.position = 0, token
	}
	return err
}

// openChannel takes the channel from its holder only the first time. A retry
// must not take it back from whoever has fenced this ingestion meanwhile.
func (in *ingestion) openChannel(ctx context.Context) error {
	c, err := in.open(ctx, in.table, in.options.Options, in.opening)
	if err != nil {
		return err
	}
	in.channel, in.opening.IfHeldBy = c, c.holder
	if in.options.onOpen != nil {
		in.options.onOpen(c)
	}
	return nil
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
	if _, flushErr := c.Flush(context.WithoutCancel(ctx)); flushErr != nil {
		return flushErr
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c *Channel) appendAll(ctx context.Context, source Source) error {
	for message, err := range source.Read(ctx, c.OffsetToken()) {
		if err != nil {
			return fmt.Errorf("the source of channel %q: %w", c.name, err)
		}
		if message.Position == "" {
			return Permanent(fmt.Errorf("the source of channel %q gave a message with no position", c.name))
		}
		err := c.wrap(c.append(ctx, message.Rows, entry{sender: c.sender, token: message.Position, timeline: message.timeline}))
		if errors.Is(err, errUnchecked) {
			return err
		}
		if err != nil {
			// Unless the handle has failed, it is the message that is wrong.
			return Permanent(err)
		}
	}
	return nil
}

func (c *Channel) failure() error {
	c.stream.mu.Lock()
	defer c.stream.mu.Unlock()
	return c.wrap(c.report())
}
