package channel_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

// failUnwatched fails the commit of what is buffered, while nobody waits for it.
func (r *rig) failUnwatched() {
	r.disk.failures.Store(1)
	pass(time.Hour)
}

func TestTheDBReturnsAFailureThatNobodyReceivedOnce(t *testing.T) {
	for _, call := range []func(*rig) error{
		func(r *rig) error { return r.Flush(r.ctx) },
		func(r *rig) error { return r.Close() },
	} {
		inBubble(t, func(t *testing.T, r *rig) {
			p := r.pipe(selecting("$1:id"))
			e := r.elastic(channel.ElasticOptions{Pipe: "p"})
			r.acked(e.Append(r.ctx, lines(`{"id":1}`)))
			r.ok(p.Pause(r.ctx))
			pass(2 * time.Second)
			r.ok(p.Resume(r.ctx))
			c := r.open("a")
			r.send(c, 2)
			r.failUnwatched()
			// To look at a status is not to receive its error.
			laketest.Is(t, r.status(c).Err, errDisk)
			laketest.Is(t, r.status(e).Err, pipe.ErrNotRunning)

			err := call(r)
			laketest.Is(t, err, pipe.ErrNotRunning)
			laketest.Is(t, err, errDisk)
			laketest.Says(t, err, `channel "a" of table "t"`)
			r.ok(call(r))
			laketest.Is(t, laketest.Err(e.Flush(r.ctx)), pipe.ErrNotRunning)
		})
	}
}

func TestAFailureThatAHandleReturnedIsNotTheDBs(t *testing.T) {
	for _, call := range []func(*rig, *channel.Channel) error{
		func(r *rig, c *channel.Channel) error { return c.Append(r.ctx, "2", row(2)) },
		func(r *rig, c *channel.Channel) error { return laketest.Err(c.Flush(r.ctx)) },
		func(r *rig, c *channel.Channel) error { return c.WaitFor(r.ctx, "1") },
		func(r *rig, c *channel.Channel) error { return c.Close(r.ctx) },
	} {
		inBubble(t, func(t *testing.T, r *rig) {
			told, untold, e := r.open("told"), r.open("untold"), r.elastic()
			r.send(told, 1)
			r.send(untold, 1)
			r.acked(e.Append(r.ctx, row(1)))
			r.failUnwatched()
			laketest.Is(t, call(r, told), errDisk)
			laketest.Is(t, laketest.Err(e.Append(r.ctx, row(2))), errDisk)
			laketest.Equal(t, fmt.Sprint(r.Flush(r.ctx)), `channel "untold" of table "t": `+r.status(untold).Err.Error())
		})
	}
}

func TestAnElasticFailureIsReceivedOnceEachAcknowledgementIs(t *testing.T) {
	for left, want := range []error{nil, errDisk} {
		inBubble(t, func(t *testing.T, r *rig) {
			e := r.elastic()
			var acks []*channel.Ack
			for id := range 3 + left {
				acks = append(acks, r.acked(e.Append(r.ctx, row(id))))
			}
			hear := func(_ channel.Commit, err error) { laketest.Is(t, err, errDisk) }
			acks[0].Then(hear)
			r.failUnwatched()
			acks[1].Then(hear)
			hear(acks[2].Wait(r.ctx))
			hear(acks[2].Wait(r.ctx))
			laketest.Is(t, r.Flush(r.ctx), want)
		})
	}
}

func TestRowsThatAnotherProcessFencedAreALoss(t *testing.T) {
	r := onDisk(t)
	peer := rigOf(t, r.Peer(penstock.Options{}))
	r.send(r.open("own"), 1)
	r.open("own")
	r.open("empty")
	peer.open("empty")
	r.ok(r.Flush(r.ctx))

	r.send(r.open("a"), 2)
	r.send(r.open("b"), 3)
	peer.open("a")
	err := r.Flush(r.ctx)
	laketest.Is(t, err, channel.ErrFenced)
	laketest.Says(t, err, `channel "a"`)
	r.has("3")
}

func TestManyFailuresAreCountedAndNotAllListed(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var last *channel.Channel
		for id := range 110 {
			last = r.open(strconv.Itoa(id))
			r.send(last, id)
		}
		r.failUnwatched()
		laketest.Is(t, last.Close(r.ctx), errDisk)
		err := r.Flush(r.ctx)
		laketest.Says(t, err, "by 9 failures that are not listed")
		laketest.Equal(t, strings.Count(fmt.Sprint(err), errDisk.Error()), 100)
	})
}
