package statement

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/loadmeta"
)

// creditsPerByte is Snowflake's rate for pipes.
const creditsPerByte = 0.0037 / 1e9

// pipeUsage sums loads by the start of their interval, in microseconds.
type pipeUsage struct {
	width   time.Duration
	buckets map[int64]usageBucket
}

type usageBucket struct{ files, inserted, billed int64 }

func (b usageBucket) credits() float64 { return float64(b.billed) * creditsPerByte }

func newPipeUsage(span time.Duration) pipeUsage {
	u := pipeUsage{24 * time.Hour, map[int64]usageBucket{}}
	if span <= time.Hour {
		u.width = 5 * time.Minute
	} else if span <= 24*time.Hour {
		u.width = time.Hour
	}
	return u
}

func (u pipeUsage) add(e *loadmeta.Entry) {
	start := e.Time.Truncate(u.width).UnixMicro()
	b := u.buckets[start]
	if b.billed += e.BillableBytes; e.Status == loadmeta.Loaded || e.Status == loadmeta.PartiallyLoaded {
		b.files, b.inserted = b.files+1, b.inserted+e.Size
	}
	u.buckets[start] = b
}

const pipeUsageColumns = "START_TIME TIMESTAMP_LTZ, END_TIME TIMESTAMP_LTZ, PIPE_NAME VARCHAR, CREDITS_USED FLOAT, " +
	"BYTES_INSERTED INT, FILES_INSERTED INT, BYTES_BILLED INT"

func (s *Session) pipeUsageHistory(ctx context.Context, a *callArguments) (*Result, error) {
	const defaultSpan = 10 * time.Minute
	only := a.object("PIPE_NAME")
	from, to := a.span("DATE_RANGE_START", "DATE_RANGE_END")
	end := cmp.Or(to, s.now)
	if from.IsZero() {
		from = end.Add(-defaultSpan)
	} else if s.now.Sub(from) > historyReach+historySlack {
		a.refuse("DATE_RANGE_START", "within the last 15 days")
	}
	if a.err != nil {
		return nil, a.err
	}
	pipes, err := catalog.List[catalog.PipeDefinition](ctx, s.lake.Catalog)
	if only.Object != "" {
		pipes = make([]catalog.Pipe, 1)
		pipes[0], err = s.storedPipe(ctx, only)
		only = pipes[0].Name
	}
	if err != nil {
		return nil, err
	}
	return streamed(pipeUsageColumns, func(yield func([]any, error) bool) {
		usage := newPipeUsage(end.Sub(from).Truncate(time.Second))
		for _, stored := range pipes {
			if err := s.addPipeUsage(ctx, stored.Name, from, to, usage); err != nil && !errors.Is(err, catalog.ErrNotFound) {
				yield(nil, err)
				return
			}
		}
		for _, start := range slices.Sorted(maps.Keys(usage.buckets)) {
			at, b := time.UnixMicro(start), usage.buckets[start]
			if !yield([]any{at, at.Add(usage.width), orNull(only.Object), b.credits(), b.inserted, b.files, b.billed}, nil) {
				return
			}
		}
	}), nil
}

// pipeUsageView is ACCOUNT_USAGE.PIPE_USAGE_HISTORY: all that is kept, by pipe and by hour.
func (s *Session) pipeUsageView(ctx context.Context) (*Result, error) {
	const columns = "PIPE_ID VARCHAR, PIPE_NAME VARCHAR, START_TIME TIMESTAMP_LTZ, END_TIME TIMESTAMP_LTZ, CREDITS_USED FLOAT, " +
		"BYTES_INSERTED INT, FILES_INSERTED INT, BYTES_BILLED INT"
	pipes, err := catalog.List[catalog.PipeDefinition](ctx, s.lake.Catalog)
	if err != nil {
		return nil, err
	}
	return streamed(columns, func(yield func([]any, error) bool) {
		for _, stored := range pipes {
			usage := pipeUsage{time.Hour, map[int64]usageBucket{}}
			if err := s.addPipeUsage(ctx, stored.Name, time.Time{}, time.Time{}, usage); err != nil && !errors.Is(err, catalog.ErrNotFound) {
				yield(nil, err)
				return
			}
			for _, start := range slices.Sorted(maps.Keys(usage.buckets)) {
				at, b := time.UnixMicro(start), usage.buckets[start]
				if !yield([]any{stored.ID, stored.Name.Object, at, at.Add(usage.width), b.credits(), b.inserted, b.files, b.billed}, nil) {
					return
				}
			}
		}
	}), nil
}

func (s *Session) addPipeUsage(ctx context.Context, name catalog.Name, from, to time.Time, usage pipeUsage) error {
	p, err := s.db.Pipe(ctx, name.Full())
	if err != nil {
		return err
	}
	for e, err := range p.LoadMetadata().History(ctx, from, to) {
		if err != nil {
			return err
		}
		usage.add(e)
	}
	return nil
}
