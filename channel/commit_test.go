package channel_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
)

// mebibyte is one row of that size, which is quick to parse.
var mebibyte = lines(`{"id":0` + strings.Repeat(" ", 1<<20-9) + "}\n")

func TestChannelsShareFiles(t *testing.T) {
	r := inMemory(t)
	ids, all := upTo(50)
	for _, id := range ids {
		r.send(r.open(strconv.Itoa(id)), id)
	}
	r.ok(r.Flush(r.ctx))
	r.has(all)
	laketest.Equal(t, len(r.Live()), 1)
}

func TestCommitOnTheShortestLag(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.send(r.open("slow"), 1)
		pass(time.Minute)
		r.send(r.open("quick", channel.Options{MaxLag: 10 * time.Second}), 2)
		pass(10*time.Second - 1)
		r.has("")
		pass(1)
		r.has("1 2")
	})
}

func TestCommitOnSize(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		c := r.open("a")
		for i := range 16 {
			pass(0)
			laketest.Equal(t, c.OffsetToken(), "")
			r.ok(c.Append(r.ctx, strconv.Itoa(i+1), mebibyte))
		}
		pass(0)
		laketest.Equal(t, c.OffsetToken(), "16")
	})
}

func TestCommitAtOnceWhenSomeoneWaits(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		c, began := r.open("a"), time.Now()
		r.send(c, 1)
		r.flush(c)
		r.send(c, 2)
		r.ok(c.WaitFor(r.ctx, "2"))
		r.committed(r.acked(r.elastic().Append(r.ctx, row(3))).Wait(r.ctx))
		r.send(c, 4)
		r.ok(r.Flush(r.ctx))
		r.has("1 2 3 4")
		laketest.Equal(t, time.Since(began), 0)
	})
}

func TestCommitsArePushedWithTheirToken(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var told []string
		c := r.open("a", channel.Options{OnCommit: func(c channel.Commit) { told = append(told, c.OffsetToken+": "+r.Rows()) }})
		r.send(c, 1, 2)
		pass(time.Second)
		r.send(c, 3)
		r.flush(c)
		r.disk.failures.Store(1)
		r.send(c, 4)
		pass(time.Second)
		laketest.Equal(t, strings.Join(told, ", "), "2: 1 2, 3: 1 2 3")
		laketest.Is(t, r.Flush(r.ctx), errDisk)
	})
}

func TestASparseChannelCommitsOnATimerAndShowsAStall(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		c := r.open("a", channel.Options{})
		r.send(c, 1)
		pass(time.Second)
		r.has("1")
		laketest.Equal(t, r.status(c).OldestPending, time.Time{})

		resume := r.disk.stall()
		for id := 2; id <= 3; id++ {
			r.send(c, id)
			r.Advance(time.Hour)
			pass(time.Hour)
		}
		laketest.Equal(t, r.Now().Sub(r.status(c).OldestPending), 2*time.Hour)
		resume()
		pass(0)
		r.has("1 2 3")
		laketest.Equal(t, r.status(c).Pending, 0)
	})
}

func TestAFullBudgetBlocksAppends(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 64 << 20
		r := rigOf(t, laketest.Open(t, "", penstock.Options{MemoryLimit: limit}).Define("id INT"))
		c := r.open("a")
		resume := r.disk.stall()
		ctx, cancel := context.WithTimeout(r.ctx, time.Minute)
		defer cancel()
		var taken int64
		err := c.Append(ctx, "", mebibyte)
		for ; err == nil && taken < 64; err = c.Append(ctx, "", mebibyte) {
			taken++
		}
		laketest.Is(t, err, context.DeadlineExceeded)
		charged, _ := r.budget.Usage()
		const quota = limit / 4 * 3
		laketest.Equal(t, charged > quota-3<<20 && charged <= quota, true)

		blocked := start(func() error { return c.Append(r.ctx, "last", mebibyte) })
		laketest.Equal(t, len(blocked), 0)
		resume()
		r.ok(<-blocked)
		laketest.Equal(t, r.flush(c).RowsLoaded, taken+1)
		charged, peak := r.budget.Usage()
		laketest.Equal(t, charged, 0)
		// As in a COPY, the parser is charged for a batch only once it has made it.
		laketest.Equal(t, peak <= limit+limit/4, true)
	})
}

func TestTheBudgetCountsBookkeepingAndIsAlwaysGivenBack(t *testing.T) {
	r := inMemory(t)
	c := r.open("a", channel.Options{MaxLag: time.Hour, Order: channel.Integers, Strict: true})
	r.ok(c.Append(r.ctx, "1", channel.Rows{}))
	charged, _ := r.budget.Usage()
	laketest.Equal(t, charged > 0, true)

	r.send(c, 1, 2)
	laketest.Says(t, c.Append(r.ctx, "3", lines("bad")), "bad JSON")
	r.open("a")
	laketest.Is(t, c.Append(r.ctx, "3", row(3)), channel.ErrFenced)
	r.send(r.open("b"), 4)
	r.disk.failures.Store(1)
	laketest.Is(t, r.Flush(r.ctx), errDisk)
	charged, _ = r.budget.Usage()
	laketest.Equal(t, charged, 0)
}

func TestClosingTheDBFlushes(t *testing.T) {
	r := onDisk(t)
	c, e := r.open("a"), r.elastic()
	r.send(c, 1)
	ack := r.acked(e.Append(r.ctx, row(2)))
	r.ok(r.Close())
	r.committed(ack.Wait(r.ctx))
	laketest.Is(t, c.Append(r.ctx, "3", row(3)), penstock.ErrClosed)
	laketest.Is(t, laketest.Err(e.Append(r.ctx, row(3))), penstock.ErrClosed)
	laketest.Is(t, laketest.Err(r.OpenChannel(r.ctx, r.T, "a")), penstock.ErrClosed)
	r.Reopen(penstock.Options{})
	r.has("1 2")

	r = rigOf(t, r.Lake)
	r.disk.failures.Store(1)
	r.send(r.open("a"), 3)
	laketest.Is(t, r.Close(), errDisk)
}

func TestAFailedCommitEndsTheHandleAndLeavesNoGap(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		c := r.open("a", channel.Options{})
		r.send(c, 1)
		r.flush(c)
		r.disk.failures.Store(1)
		resume := r.disk.stall()
		r.send(c, 2)
		pass(time.Second)
		r.send(c, 3) // in the next group, which could be committed
		resume()
		pass(time.Second)

		laketest.Is(t, c.Append(r.ctx, "4", row(4)), errDisk)
		laketest.Is(t, r.status(c).Err, errDisk)
		laketest.Is(t, c.Close(r.ctx), errDisk)
		laketest.Equal(t, r.open("a").OffsetToken(), "1")
		r.has("1")
	})
}

func TestClosingAFencedHandleHastensNoCommit(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		old := r.open("a")
		r.send(old, 1)
		r.send(r.open("a"), 2)
		laketest.Is(t, old.Close(r.ctx), channel.ErrFenced)
		pass(time.Minute)
		r.has("")
	})
}
