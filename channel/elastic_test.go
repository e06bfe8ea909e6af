package channel_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
)

func (r *rig) hasInAnyOrder(rows string) {
	r.t.Helper()
	sorted := func(rows string) string { return strings.Join(slices.Sorted(strings.FieldsSeq(rows)), " ") }
	laketest.Equal(r.t, sorted(r.Rows()), sorted(rows))
}

func TestElasticTakesManyGoroutines(t *testing.T) {
	r := inMemory(t)
	e := r.elastic()
	ids, all := upTo(400)
	var writers sync.WaitGroup
	for part := range slices.Chunk(ids, 10) {
		writers.Go(func() {
			for _, id := range part {
				var commit channel.Commit
				ack, err := e.Append(r.ctx, row(id))
				if err == nil {
					commit, err = ack.Wait(r.ctx)
				}
				laketest.Is(t, err, nil)
				laketest.Equal(t, commit.RowsLoaded, 1)
			}
		})
	}
	writers.Wait()
	r.hasInAnyOrder(all)
	laketest.Equal(t, r.flush(e).RowsLoaded, 400)
	laketest.Equal(t, r.status(e).RowsLoaded, 400)
	r.ok(e.Close(r.ctx))
	laketest.Is(t, laketest.Err(e.Append(r.ctx, row(0))), channel.ErrClosed)
}

func TestAcknowledgedMeansCommitted(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		e := r.elastic(channel.ElasticOptions{})
		ack := r.acked(e.Append(r.ctx, lines("{\"id\":1}\nbad")))
		var told []string
		tell := func(c channel.Commit, err error) {
			laketest.Is(t, err, nil)
			told = append(told, summary(c)+" "+r.Rows())
		}
		ack.Then(tell)
		began := time.Now()
		<-ack.Done()
		laketest.Equal(t, time.Since(began), time.Second)
		ack.Then(tell)
		tell(ack.Wait(r.ctx))
		laketest.Equal(t, strings.Join(told, ""), strings.Repeat("token= rows=1 rejected=1 replayed=0 1", 3))

		resume := r.disk.stall()
		ack = r.acked(e.Append(r.ctx, row(2)))
		ctx, cancel := context.WithTimeout(r.ctx, time.Minute)
		defer cancel()
		laketest.Is(t, laketest.Err(ack.Wait(ctx)), context.DeadlineExceeded)
		resume()
		<-ack.Done()
		r.has("1 2")
	})
}

func TestARequestIDMakesARetryHarmless(t *testing.T) {
	r := onDisk(t)
	e, other := r.elastic(), rigOf(t, r.Peer(penstock.Options{})).elastic(channel.ElasticOptions{RequestWindow: laketest.Day})
	replayed := func(e *channel.Elastic, request string, id int) int64 {
		return r.committed(r.acked(e.AppendOnce(r.ctx, request, row(id))).Wait(r.ctx)).Replayed
	}
	first := r.acked(e.AppendOnce(r.ctx, "a", row(1)))
	laketest.Equal(t, replayed(e, "a", -1), 1) // in the same group
	laketest.Equal(t, r.committed(first.Wait(r.ctx)).RowsLoaded, 1)
	r.Advance(time.Hour - time.Second)
	laketest.Equal(t, replayed(e, "a", -2), 1)
	laketest.Equal(t, replayed(other, "a", -3), 1)
	laketest.Equal(t, replayed(other, "b", 2), 0)
	r.Advance(time.Second)
	laketest.Equal(t, replayed(e, "a", 3), 0)
	r.Advance(23 * time.Hour)
	laketest.Equal(t, replayed(e, "b", -4), 1)
	r.has("1 2 3")
	laketest.Equal(t, r.status(e).Replayed, 4)
}

func TestARequestIDIsJudgedByTheCommit(t *testing.T) {
	r := onDisk(t)
	ids, all := upTo(20)
	var writers sync.WaitGroup
	for _, e := range []*channel.Elastic{r.elastic(), rigOf(t, r.Peer(penstock.Options{})).elastic()} {
		writers.Go(func() {
			for _, id := range ids {
				ack, err := e.AppendOnce(r.ctx, strconv.Itoa(id), row(id))
				if err == nil {
					_, err = ack.Wait(r.ctx)
				}
				laketest.Is(t, err, nil)
			}
		})
	}
	writers.Wait()
	r.has(all)
}

func TestElasticOutlivesAFailedCommit(t *testing.T) {
	r := inMemory(t)
	e := r.elastic()
	r.disk.failures.Store(1)
	ack := r.acked(e.AppendOnce(r.ctx, "a", row(1)))
	var told error
	ack.Then(func(_ channel.Commit, err error) { told = err })
	laketest.Is(t, laketest.Err(ack.Wait(r.ctx)), errDisk)
	laketest.Is(t, told, errDisk)
	laketest.Is(t, laketest.Err(e.Append(r.ctx, row(-1))), errDisk)
	laketest.Is(t, r.status(e).Err, errDisk)

	r.committed(r.acked(e.AppendOnce(r.ctx, "a", row(1))).Wait(r.ctx))
	r.ok(r.status(e).Err)
	r.has("1")
}

func TestEveryFlushHearsOfTheFailureThatItWaitedFor(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		e := r.elastic()
		r.disk.failures.Store(1)
		resume := r.disk.stall()
		r.acked(e.Append(r.ctx, row(1)))
		flush := func() error { return laketest.Err(e.Flush(r.ctx)) }
		flushes := []<-chan error{start(flush), start(flush), start(func() error { return r.Flush(r.ctx) })}
		resume()
		for _, flushed := range flushes {
			laketest.Is(t, <-flushed, errDisk)
		}
	})
}
