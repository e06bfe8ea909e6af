package channel_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
)

var errSource = errors.New("the source is down")

// counter is a source of the ids from 1 to last, each at its own position.
type counter struct {
	last   int
	follow bool                                   // waits at the end
	change func(id int, m *channel.Message) error // before each is yielded
	reads  []string                               // the positions that it was read after
}

func (s *counter) Read(ctx context.Context, after string) iter.Seq2[channel.Message, error] {
	s.reads = append(s.reads, after)
	return func(yield func(channel.Message, error) bool) {
		at, _ := strconv.Atoi(after)
		for id := at + 1; id <= s.last; id++ {
			var err error
			m := channel.Message{Rows: row(id), Position: strconv.Itoa(id)}
			if s.change != nil {
				err = s.change(id, &m)
			}
			if !yield(m, err) {
				return
			}
		}
		if s.follow {
			<-ctx.Done()
			yield(channel.Message{}, ctx.Err())
		}
	}
}

func (r *rig) ingest(ctx context.Context, source channel.Source, options ...channel.IngestOptions) <-chan error {
	return start(func() error { return r.Ingest(ctx, r.T, "a", source, options...) })
}

func TestIngestIsExactlyOnceThroughFailures(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		calls := 0
		source := &counter{last: 200, change: func(int, *channel.Message) error {
			if calls++; calls%37 == 0 {
				r.disk.failures.Store(1)
			}
			if calls%11 == 0 {
				return errSource
			}
			time.Sleep(300 * time.Millisecond)
			return nil
		}}
		causes := map[bool]int{}
		r.ok(<-r.ingest(r.ctx, source, channel.IngestOptions{OnRetry: func(_ int, cause error) { causes[errors.Is(cause, errDisk)]++ }}))
		_, all := upTo(200)
		r.has(all)
		laketest.Equal(t, causes[true] > 5 && causes[false] > 5, true)

		r.ok(<-r.ingest(r.ctx, &counter{last: 201}))
		r.has(all + " 201")
	})
}

func TestTheSourceIsAcknowledgedOnlyOnceRowsAreCommittedOrKept(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		acknowledged := make(chan string, 9)
		options := channel.Options{OnCommit: func(c channel.Commit) {
			acknowledged <- fmt.Sprint(c.OffsetToken, ": ", r.Rows(), ", ", len(r.rejects()))
		}}
		r.disk.failures.Store(2)
		done := r.ingest(r.ctx, &counter{last: 3, change: func(id int, m *channel.Message) error {
			if id == 2 {
				m.Rows = lines("bad")
			}
			return nil
		}}, channel.IngestOptions{Options: options})
		laketest.Equal(t, len(acknowledged), 0)
		r.ok(<-done)
		laketest.Equal(t, len(acknowledged), 1)
		laketest.Equal(t, <-acknowledged, "3: 1 3, 1")
	})
}

func TestAFailureBeforeTheFirstCommitSkipsNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.disk.failures.Store(1)
		source := &counter{last: 3, follow: true}
		ctx, stop := context.WithCancel(r.ctx)
		done := r.ingest(ctx, source)
		pass(time.Minute) // the commit fails while the source waits
		r.has("1 2 3")
		stop()
		laketest.Is(t, <-done, context.Canceled)
		laketest.Equal(t, fmt.Sprintf("%q", source.reads), `["" ""]`)
	})
}

func TestAFailureThenAnEmptyMessageDoesNotLoop(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.disk.failures.Store(1)
		source := &counter{last: 2, change: func(id int, m *channel.Message) error {
			if id == 2 {
				m.Rows = channel.Rows{}
			}
			return nil
		}}
		r.ok(<-r.ingest(r.ctx, source))
		r.ok(<-r.ingest(r.ctx, source))
		laketest.Equal(t, fmt.Sprintf("%q", source.reads), `["" "" "2"]`)
		r.has("1")
	})
}

func TestRetriesAreBoundedAndExposed(t *testing.T) {
	for most, want := range map[int]string{-1: "", 0: "1@0s 2@1s 3@3s 4@7s 5@15s", 2: "1@0s 2@1s"} {
		inBubble(t, func(t *testing.T, r *rig) {
			var retries []string
			began := time.Now()
			r.disk.failures.Store(99)
			laketest.Is(t, <-r.ingest(r.ctx, &counter{last: 1}, channel.IngestOptions{MaxRetries: most, OnRetry: func(n int, cause error) {
				laketest.Is(t, cause, errDisk)
				retries = append(retries, fmt.Sprint(n, "@", time.Since(began)))
			}}), errDisk)
			laketest.Equal(t, strings.Join(retries, " "), want)
		})
	}
}

func TestWhatCannotBeMendedIsNotRetried(t *testing.T) {
	for says, change := range map[string]func(*channel.Message) error{
		errSource.Error(): func(*channel.Message) error { return channel.Permanent(errSource) },
		"no position":     func(m *channel.Message) error { m.Position = ""; return nil },
		"not a struct":    func(m *channel.Message) error { m.Rows = channel.Structs(1); return nil },
		"bad JSON":        func(m *channel.Message) error { m.Rows = lines("bad"); return nil },
	} {
		inBubble(t, func(t *testing.T, r *rig) {
			source := &counter{last: 3, change: func(id int, m *channel.Message) error {
				if id == 2 {
					return change(m)
				}
				return channel.Permanent(nil)
			}}
			laketest.Says(t, <-r.ingest(r.ctx, source, channel.IngestOptions{Options: channel.Options{Strict: true}}), says)
			laketest.Equal(t, len(source.reads), 1)
			r.has("1")
		})
	}
}

func TestIngestGivesWayWhenFenced(t *testing.T) {
	for _, failures := range []int32{0, 1} { // while it reads, and while it backs off
		inBubble(t, func(t *testing.T, r *rig) {
			r.disk.failures.Store(failures)
			done := r.ingest(r.ctx, &counter{last: 1, follow: true})
			pass(time.Second)
			rival := r.open("a")
			laketest.Is(t, <-done, channel.ErrFenced)
			r.ok(r.status(rival).Err)
		})
	}
}

func TestIngestCommitsWhatItHasReadBeforeItEnds(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		ctx, stop := context.WithCancel(r.ctx)
		done := r.ingest(ctx, &counter{last: 2, follow: true})
		r.has("")
		stop()
		laketest.Is(t, <-done, context.Canceled)
		r.has("1 2")

		var token string
		done = r.ingest(r.ctx, &counter{last: 3, follow: true}, channel.IngestOptions{Options: channel.Options{OnCommit: func(c channel.Commit) { token = c.OffsetToken }}})
		r.ok(r.Close())
		laketest.Is(t, <-done, penstock.ErrClosed)
		laketest.Equal(t, token, "3")
	})
}
