package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/wake"
)

const (
	defaultMaxRetries = 5
	// forgetFailuresAfter is how long an idle source must be read for its earlier failures not to count.
	forgetFailuresAfter = 10 * time.Minute
)

// Ingest is penstock.DB.Ingest.
func (e *engine) Ingest(ctx context.Context, table catalog.Table, name string, source Source, options []IngestOptions) (err error) {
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
	defer end(&err)
	in := ingestion{
		engine:  e,
		table:   table,
		source:  source,
		options: o,
		request: catalog.OpenRequest{Name: name, By: catalog.OwnerProgram, MergeOrigin: o.mergeOrigin},
	}
	err = in.run(ctx)
	if in.channel == nil {
		return err
	}
	closeErr := in.channel.Close(context.WithoutCancel(ctx))
	if err != nil {
		return err // each try ends with a flush, so closeErr could only repeat this error
	}
	return closeErr
}

// ingestion is one call of Ingest.
type ingestion struct {
	engine  *engine
	table   catalog.Table
	source  Source
	options IngestOptions

	request  catalog.OpenRequest
	channel  *Channel // nil until it is opened, and after it has failed
	position string   // as committed at the latest failure
	failures int      // in a row
}

func (in *ingestion) run(ctx context.Context) error {
	for {
		err := in.try(ctx)
		if err == nil {
			return nil
		}
		in.failures++
		if !in.shouldRetry(ctx, err) {
			return err
		}
		in.engine.lake.Logger.WarnContext(ctx, "ingestion failed, and will resume",
			"table", in.table.Name.String(), "channel", in.request.Name, "failures", in.failures, "error", err)
		if in.options.OnRetry != nil {
			in.options.OnRetry(in.failures, err)
		}
		if !wake.Sleep(ctx, nil, wake.Backoff(in.failures)) {
			return context.Cause(ctx)
		}
		// If only the source has failed, the handle is still good.
		if in.channel != nil && in.channel.handle.failure() != nil {
			in.channel = nil
		}
	}
}

func (in *ingestion) shouldRetry(ctx context.Context, err error) bool {
	maxRetries := cmp.Or(in.options.MaxRetries, defaultMaxRetries)
	return ctx.Err() == nil && !isPermanent(err) && in.failures <= maxRetries
}

func isPermanent(err error) bool {
	if _, isMarked := errors.AsType[permanent](err); isMarked {
		return true
	}
	if _, isBadRow := errors.AsType[*format.RowError](err); isBadRow {
		return true // the source would give the same row again
	}
	// The channel belongs to someone else, or what it loads into is gone.
	final := []error{ErrFenced, ErrOriginChanged, catalog.ErrNotFound, catalog.ErrClosed}
	return slices.ContainsFunc(final, func(target error) bool { return errors.Is(err, target) })
}

// try reads the source until it ends or fails.
func (in *ingestion) try(ctx context.Context) error {
	if in.channel == nil {
		if err := in.openChannel(ctx); err != nil {
			return err
		}
	}
	began := time.Now()
	err := in.readAndFlush(ctx)
	position := in.channel.OffsetToken()
	if position != in.position || time.Since(began) > forgetFailuresAfter {
		in.failures = 0
		in.position = position
	}
	return err
}

// openChannel takes the channel from its holder only the first time. A retry
// must not take it back from whoever has fenced this ingestion meanwhile.
func (in *ingestion) openChannel(ctx context.Context) error {
	c, err := in.engine.open(ctx, in.table, in.options.Options, in.request)
	if err != nil {
		return err
	}
	in.channel = c
	in.request.IfHeldBy = c.handle.holder
	return nil
}

// readAndFlush reads from the committed position, and commits all that it has read.
func (in *ingestion) readAndFlush(ctx context.Context) error {
	// A commit can fail while the source waits for more, and must then end that wait.
	reading, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	in.channel.handle.setOnEnd(stop)

	readErr := in.read(reading)
	if _, err := in.channel.Flush(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return readErr
}

func (in *ingestion) read(ctx context.Context) error {
	h := in.channel.handle
	if err := h.failure(); err != nil {
		return err
	}
	if in.options.beforeRead != nil {
		in.options.beforeRead(in.channel, h.currentTimeline())
	}
	for message, err := range in.source.Read(ctx, in.channel.OffsetToken()) {
		if err != nil {
			return fmt.Errorf("the source of channel %q: %w", h.name, err)
		}
		if err := h.appendMessage(ctx, message); err != nil {
			return err
		}
	}
	return nil
}

func (h *handle) appendMessage(ctx context.Context, m Message) error {
	if m.Position == "" {
		return Permanent(fmt.Errorf("the source of channel %q gave a message with no position", h.name))
	}
	err := h.append(ctx, m.Rows, entry{token: m.Position, timeline: m.timeline})
	if errors.Is(err, errUnchecked) {
		return h.wrap(err)
	}
	// The message itself is wrong, unless the handle has failed. In that case the flush
	// that follows fails too, and its error takes the place of this one.
	return Permanent(h.wrap(err))
}

func (h *handle) setOnEnd(onEnd func(cause error)) {
	h.stream.mu.Lock()
	defer h.stream.mu.Unlock()
	h.onEnd = onEnd
}

func (h *handle) currentTimeline() string {
	h.stream.mu.Lock()
	defer h.stream.mu.Unlock()
	return h.timeline
}

func (h *handle) failure() error {
	h.stream.mu.Lock()
	defer h.stream.mu.Unlock()
	return h.wrap(h.report())
}
