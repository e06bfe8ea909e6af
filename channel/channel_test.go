package channel_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
)

func TestRowsKeepTheirOrderAndTheTokenCommitsWithThem(t *testing.T) {
	r := onDisk(t)
	c := r.open("a")
	ids, all := upTo(300)
	r.send(c, ids[:100]...)
	r.has("")
	laketest.Equal(t, c.OffsetToken(), "")
	laketest.Equal(t, summary(r.flush(c)), "token=100 rows=100 rejected=0 replayed=0")
	r.send(c, ids[100:]...)
	laketest.Equal(t, summary(r.flush(c)), "token=300 rows=200 rejected=0 replayed=0")
	laketest.Equal(t, summary(r.flush(c)), "token=300 rows=0 rejected=0 replayed=0")

	r.Reopen(penstock.Options{})
	laketest.Equal(t, r.open("a").OffsetToken(), "300")
	laketest.Equal(t, r.open("A").OffsetToken(), "")
	r.has(all)
}

func TestTokensAreOpaque(t *testing.T) {
	r := inMemory(t)
	c := r.open("a")
	r.send(c, 2, 1, 1)
	r.ok(c.Append(r.ctx, "", row(3)))
	laketest.Equal(t, r.flush(c).OffsetToken, "1")
	const odd = "\x00\xff'; --"
	r.ok(c.Append(r.ctx, odd, channel.Rows{}))
	r.flush(c)
	laketest.Equal(t, r.open("a").OffsetToken(), odd)
	r.has("2 1 1 3")
	laketest.Equal(t, len(r.Live()), 1)
}

func TestWaitForAnOpaqueToken(t *testing.T) {
	r := inMemory(t)
	c := r.open("a")
	ids, all := upTo(1000)
	r.send(c, ids...)
	r.ok(c.WaitFor(r.ctx, "1")) // pending, with more after it than are remembered
	r.has(all)
	r.ok(c.WaitFor(r.ctx, "1000"))
	r.ok(c.WaitFor(r.ctx, "745"))
	laketest.Says(t, c.WaitFor(r.ctx, "1001"), "neither pending nor recent")

	r.disk.failures.Store(1)
	r.send(c, 1001)
	laketest.Is(t, c.WaitFor(r.ctx, "1001"), errDisk)
}

func TestWaitForAnOrderedToken(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		c := r.open("a", channel.Options{MaxLag: time.Hour, Order: channel.Integers})
		waitFor := func(token string) <-chan error { return start(func() error { return c.WaitFor(r.ctx, token) }) }
		future := waitFor("15")
		r.send(c, 10)
		pass(0)
		laketest.Equal(t, len(future), 0)
		r.send(c, 20)
		pass(0)
		laketest.Equal(t, len(future), 1)
		r.ok(<-future)
		r.ok(c.WaitFor(r.ctx, "3"))
		laketest.Says(t, c.WaitFor(r.ctx, "x"), "not an integer")

		ctx, cancel := context.WithTimeout(r.ctx, time.Minute)
		defer cancel()
		laketest.Is(t, c.WaitFor(ctx, "21"), context.DeadlineExceeded)

		for want, end := range map[error]func(){
			channel.ErrClosed: func() { r.ok(c.Close(r.ctx)) },
			channel.ErrFenced: func() { r.open("a") },
		} {
			c = r.open("a", channel.Options{Order: channel.Integers})
			future = waitFor("21")
			end()
			laketest.Is(t, <-future, want)
		}
		c = r.open("a", channel.Options{Order: channel.Integers})
		future = waitFor("21")
		r.ok(r.Close())
		laketest.Is(t, <-future, penstock.ErrClosed)
	})
}

func TestOrderDropsAndCountsReplays(t *testing.T) {
	r := inMemory(t)
	ordered := channel.Options{MaxLag: time.Hour, Order: channel.Integers}
	c := r.open("a", ordered)
	r.send(c, 9, 10, 10, 2)
	laketest.Equal(t, summary(r.flush(c)), "token=10 rows=2 rejected=0 replayed=2")
	c = r.open("a", ordered)
	r.send(c, 9, 10)
	laketest.Equal(t, summary(r.flush(c)), "token=10 rows=0 rejected=0 replayed=2")
	r.send(c, 11)
	laketest.Says(t, c.Append(r.ctx, "x", row(0)), "not an integer")
	laketest.Says(t, c.Append(r.ctx, "", row(0)), "the token is empty")
	r.flush(c)
	r.has("9 10 11")
	laketest.Equal(t, r.status(c).Replayed, 4)
}

func TestReplaysDuringACommitAreCounted(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		c := r.open("a", channel.Options{Order: func(a, b string) (int, error) { return strings.Compare(a, b), nil }})
		resume := r.disk.stall()
		r.send(c, 9)
		pass(time.Second)
		r.send(c, 10)
		closed := start(func() error { return c.Close(r.ctx) })
		resume()
		r.ok(<-closed)
		laketest.Equal(t, r.status(c).Replayed, 1)
		r.has("9")
	})
}

func TestStatus(t *testing.T) {
	r := inMemory(t)
	r.open("a")
	r.Advance(time.Minute)
	c := r.open("a", channel.Options{MaxLag: time.Hour, Origin: "log"})
	r.ok(c.Append(r.ctx, "7", lines(`{"id":1}`+"\n"+`{"id":"x"}`)))
	r.Advance(time.Minute)
	r.flush(c)
	committed := r.Now()
	r.Advance(time.Minute)
	r.send(c, 8, 9)

	got := r.status(c)
	laketest.Equal(t, strings.Contains(got.LastReject, `"x"`), true)
	laketest.Equal(t, got, channel.Status{
		Name: c.Name(), OffsetToken: "7", Origin: "log", Epoch: 2, Created: laketest.Start, Active: committed, RowsLoaded: 1, RowsRejected: 1,
		LastReject: got.LastReject, LastRejectToken: "7", LastRejectTime: committed, Pending: 2, OldestPending: r.Now(),
	})
}

func TestCloseFlushes(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		c := r.open("a")
		r.send(c, 1)
		r.ok(c.Close(r.ctx))
		r.has("1")
		r.ok(c.Close(r.ctx))
		laketest.Is(t, c.Append(r.ctx, "2", row(2)), channel.ErrClosed)

		c = r.open("a")
		resume := r.disk.stall()
		r.send(c, 2)
		ctx, cancel := context.WithTimeout(r.ctx, time.Second)
		defer cancel()
		laketest.Is(t, c.Close(ctx), context.DeadlineExceeded)
		resume()
		pass(0)
		r.has("1 2")
	})
}

func TestListResetAndDrop(t *testing.T) {
	var log bytes.Buffer
	r := rigOf(t, laketest.Open(t, "", penstock.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}).Define("id INT"))
	b, a := r.open("b"), r.open("a")
	r.send(a, 1)
	r.send(b, 2)
	r.acked(r.elastic().Append(r.ctx, row(3)))
	r.ok(r.Flush(r.ctx))
	laketest.Equal(t, r.list(), "a=1 b=2")

	r.send(a, 4)
	r.send(b, 5)
	r.ok(r.ResetChannel(r.ctx, r.T, "a", "0"))
	r.ok(r.DropChannel(r.ctx, r.T, "b"))
	laketest.Is(t, laketest.Err(a.Flush(r.ctx)), channel.ErrFenced)
	laketest.Is(t, laketest.Err(b.Flush(r.ctx)), channel.ErrFenced)
	r.ok(r.Flush(r.ctx))
	laketest.Equal(t, r.list(), "a=0")
	laketest.Equal(t, strings.Contains(log.String(), "channel=a from=1 to=0"), true)
	r.has("1 2 3")

	laketest.Is(t, r.DropChannel(r.ctx, r.T, "b"), penstock.ErrNotFound)
	laketest.Is(t, r.ResetChannel(r.ctx, r.T, "b", ""), penstock.ErrNotFound)
	laketest.Equal(t, r.open("b").OffsetToken(), "")
}

func TestAnotherOriginIsRefusedUntilAReset(t *testing.T) {
	r := inMemory(t)
	c := r.open("a", channel.Options{Origin: "old"})
	r.send(c, 1)
	_, err := r.OpenChannel(r.ctx, r.T, "a", channel.Options{Origin: "new"})
	laketest.Is(t, err, channel.ErrOriginChanged)
	laketest.Equal(t, r.flush(c).OffsetToken, "1")
	laketest.Equal(t, r.status(r.open("a")).Origin, "old")

	r.ok(r.ResetChannel(r.ctx, r.T, "a", ""))
	laketest.Equal(t, r.open("a", channel.Options{Origin: "new"}).OffsetToken(), "")
}

func TestIdleChannelsExpireOnlyIfAsked(t *testing.T) {
	r := inMemory(t)
	brief := r.open("brief", channel.Options{ExpireAfter: laketest.Day})
	r.send(r.open("kept"), 1)
	for id := 2; id <= 3; id++ {
		r.Advance(laketest.Day - time.Second)
		r.send(brief, id)
		r.flush(brief)
	}
	laketest.Equal(t, r.list(), "brief=3 kept=1")
	r.Advance(999 * laketest.Day)
	laketest.Equal(t, r.list(), "kept=1")
	r.send(brief, 4)
	laketest.Is(t, laketest.Err(brief.Flush(r.ctx)), channel.ErrFenced)
	laketest.Equal(t, r.open("brief").OffsetToken(), "")
	r.has("1 2 3")
}

func TestReopeningFencesAndDiscards(t *testing.T) {
	for _, from := range []string{"the same DB", "another DB"} {
		t.Run(from, func(t *testing.T) {
			r := onDisk(t)
			rival := r
			if from == "another DB" {
				rival = rigOf(t, r.Peer(penstock.Options{}))
			}
			old, bystander := r.open("a"), r.open("b")
			r.send(old, 1)
			r.flush(old)
			r.send(bystander, 10)
			r.ok(old.Append(r.ctx, "2", lines("{\"id\":-2}\nbad")))
			ack := r.acked(r.elastic().AppendOnce(r.ctx, "request", row(11)))

			next := rival.open("a")
			laketest.Equal(t, next.OffsetToken(), "1")
			laketest.Equal(t, summary(r.flush(bystander)), "token=10 rows=1 rejected=0 replayed=0")
			laketest.Equal(t, r.committed(ack.Wait(r.ctx)).RowsLoaded, 1)
			laketest.Is(t, old.Append(r.ctx, "3", row(-3)), channel.ErrFenced)
			laketest.Is(t, old.WaitFor(r.ctx, "2"), channel.ErrFenced)
			laketest.Is(t, r.status(old).Err, channel.ErrFenced)
			laketest.Is(t, old.Close(r.ctx), channel.ErrFenced)

			r.send(next, 2)
			r.flush(next)
			r.has("1 10 11 2")
			laketest.Equal(t, len(r.rejects()), 0)
			laketest.Equal(t, r.Stored(), 3)
		})
	}
}

func TestReopeningFencesACommitUnderWay(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		old := r.open("a")
		resume := r.disk.stall()
		r.send(old, -1)
		flushed := start(func() error { return laketest.Err(old.Flush(r.ctx)) })
		next := r.open("a")
		laketest.Is(t, <-flushed, channel.ErrFenced)
		r.send(next, 1)
		resume()
		r.flush(next)
		r.has("1")
	})
}

func TestRivalsForAChannelNeverInterleave(t *testing.T) {
	const last = 60
	r := onDisk(t)
	var rivals sync.WaitGroup
	for _, l := range []*laketest.Lake{r.Lake, r.Lake, r.Peer(penstock.Options{})} {
		rivals.Go(func() {
			for at := 0; at < last; {
				c, err := l.OpenChannel(r.ctx, l.T, "a")
				if err != nil {
					t.Error(err)
					return
				}
				at, _ = strconv.Atoi(c.OffsetToken())
				for id := at + 1; id <= min(at+5, last) && err == nil; id++ {
					err = c.Append(r.ctx, strconv.Itoa(id), row(id))
				}
				if err := c.Close(r.ctx); err != nil {
					laketest.Is(t, err, channel.ErrFenced)
					return
				}
			}
		})
	}
	rivals.Wait()
	_, all := upTo(last)
	r.has(all)
}

func TestTruncateAndDropUnderAChannel(t *testing.T) {
	r := inMemory(t)
	c := r.open("a")
	r.send(c, 1)
	r.flush(c)
	r.send(c, 2)
	r.ok(r.T.Truncate(r.ctx))
	laketest.Equal(t, r.list(), "a=1")
	r.flush(c)
	r.has("2")

	r.send(c, 3)
	r.ok(r.T.Drop(r.ctx))
	laketest.Is(t, laketest.Err(r.OpenChannel(r.ctx, r.T, "a")), penstock.ErrNotFound)
	r.Define("id INT")
	laketest.Is(t, laketest.Err(c.Flush(r.ctx)), penstock.ErrNotFound)
	laketest.Is(t, r.status(c).Err, penstock.ErrNotFound)
	laketest.Equal(t, r.list(), "")
	r.has("")
}

func TestBadArgumentsAreRefused(t *testing.T) {
	r := inMemory(t)
	c, long := r.open("a"), strings.Repeat("x", channel.MaxTokenSize+1)
	ended, cancel := context.WithCancel(r.ctx)
	cancel()
	for i, test := range []struct {
		err  error
		says string
	}{
		{laketest.Err(r.OpenChannel(r.ctx, r.T, "")), "empty"},
		{laketest.Err(r.OpenChannel(r.ctx, r.T, "b", channel.Options{MaxLag: -1})), "below zero"},
		{laketest.Err(r.OpenChannel(r.ctx, r.T, "b", patient, patient)), "only one"},
		{laketest.Err(r.OpenElastic(r.ctx, r.T, channel.ElasticOptions{RequestWindow: -1})), "below zero"},
		{laketest.Err(r.elastic().AppendOnce(r.ctx, "", row(1))), "request id is empty"},
		{r.ResetChannel(r.ctx, r.T, "a", long), "token size limit"},
		{c.Append(r.ctx, long, row(1)), "token size limit"},
		{c.Append(r.ctx, "1", channel.NDJSON(make([]byte, channel.MaxAppendSize+1))), "append size limit"},
		{c.Append(ended, "1", row(1)), "canceled"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) { laketest.Says(t, test.err, test.says) })
	}
	laketest.Equal(t, summary(r.flush(c)), "token= rows=0 rejected=0 replayed=0")
}
