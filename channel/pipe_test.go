package channel_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

var piped = channel.Options{Pipe: "p", MaxLag: time.Hour}

func selecting(expressions ...string) pipe.Copy {
	return pipe.Copy{Into: "t", From: pipe.Streaming, Select: expressions}
}

func (r *rig) pipe(c pipe.Copy) *pipe.Pipe {
	r.t.Helper()
	p, err := r.CreatePipe(r.ctx, "p", c)
	r.ok(err)
	return p
}

func jsonLines(rows ...string) channel.Rows { return channel.NDJSON([]byte(strings.Join(rows, "\n"))) }

func TestAPipeTransformsRowsAndKeepsItsRejectsAndToken(t *testing.T) {
	r := rigOf(t, laketest.OnDisk(t, "id INT, who VARCHAR, n INT DEFAULT 7"))
	c := selecting("100 / $1:a.b[0]::INT", "UPPER($1:name::STRING)")
	c.Columns = []string{"id", "who"}
	r.pipe(c)
	through, plain := r.open("through", piped), r.open("plain")
	r.ok(through.Append(r.ctx, "1", jsonLines(`{"a":{"b":[4]},"name":"ann"}`)))
	r.ok(through.Append(r.ctx, "2", jsonLines(`{"a":{"b":[5]}}`, `{"a":{"b":[0]}}`, `{"a":`)))
	r.ok(plain.Append(r.ctx, "9", jsonLines(`{"id":1,"who":"bo"}`)))
	commit, err := through.Flush(r.ctx)
	r.ok(err)
	laketest.Equal(t, [2]int64{commit.RowsLoaded, commit.RowsRejected}, [2]int64{2, 2})
	r.ok(plain.Close(r.ctx))
	r.has("25|ANN|7 20|NULL|7 1|bo|7")

	r.Reopen(penstock.Options{})
	r.pipe(c)
	laketest.Equal(t, r.open("through", piped).OffsetToken(), "2")
	first := laketest.Collect(t, r.LoadMetadata(r.T).StreamRejects(r.ctx, time.Time{}, time.Time{}))[0]
	laketest.Equal(t, [5]string{first.Pipe, first.After, first.Through, first.Code, strings.TrimSpace(first.Record)}, [5]string{"p", "1", "2", "100051", `{"a":{"b":[0]}}`})
	laketest.Equal(t, first.Row, 2)
}

func TestElasticAppendsThroughAPipeAreStrictAndCountOnce(t *testing.T) {
	r := inMemory(t)
	r.pipe(selecting("$1:n::INT + 1"))
	e := r.elastic(channel.ElasticOptions{Pipe: "p", Strict: true})
	_, err := e.Append(r.ctx, jsonLines(`{"n":1}`, `{"n":"x"}`))
	if _, isRow := errors.AsType[*format.RowError](err); !isRow {
		t.Fatalf("got %v, want a bad row", err)
	}
	for _, handle := range []*channel.Elastic{e, e, r.elastic()} {
		ack, err := handle.AppendOnce(r.ctx, "request", jsonLines(`{"n":1,"id":9}`))
		r.ok(err)
		r.ok(laketest.Err(ack.Wait(r.ctx)))
	}
	r.has("2")
}

func TestACommitIsPlannedAgainIfItsPipeWasReplaced(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		p := r.pipe(selecting("$1:n::INT"))
		c := r.open("c", piped)
		r.ok(c.Append(r.ctx, "1", jsonLines(`{"n":4}`)))
		resume := r.disk.stall()
		flushed := start(func() error { return laketest.Err(c.Flush(r.ctx)) })
		r.ok(laketest.Err(p.Replace(r.ctx, selecting("$1:n::INT * 10"))))
		resume()
		r.ok(<-flushed)
		r.has("40")
	})
}

func TestStrictLooksAtAnAlteredPipeBeforeItRefuses(t *testing.T) {
	r := inMemory(t)
	p := r.pipe(selecting("$1:n::INT"))
	c := r.open("c", channel.Options{Pipe: "p", Strict: true})
	r.ok(p.Alter(r.ctx, selecting("LENGTH($1:n::STRING)")))
	r.ok(c.Append(r.ctx, "1", jsonLines(`{"n":"four"}`)))
	r.ok(c.Close(r.ctx))
	r.has("4")
}

func TestAPausedOrDroppedPipeCommitsNeitherRowsNorToken(t *testing.T) {
	r := inMemory(t)
	p := r.pipe(selecting("$1:n"))
	c := r.open("c", piped)
	r.ok(c.Append(r.ctx, "1", jsonLines(`{"n":1}`)))
	r.ok(p.Pause(r.ctx))
	laketest.Is(t, laketest.Err(c.Flush(r.ctx)), pipe.ErrNotRunning)
	laketest.Says(t, laketest.Err(r.OpenChannel(r.ctx, r.T, "c", piped)), `pipe "p": the pipe is not running: it is PAUSED`)

	r.ok(p.Resume(r.ctx))
	c = r.open("c", piped)
	r.ok(c.Append(r.ctx, "1", jsonLines(`{"n":1}`)))
	r.ok(p.Drop(r.ctx))
	laketest.Says(t, laketest.Err(c.Flush(r.ctx)), `pipe "p" does not exist`)
	laketest.Is(t, laketest.Err(r.OpenChannel(r.ctx, r.T, "c", piped)), penstock.ErrNotFound)
	laketest.Equal(t, r.open("c").OffsetToken(), "")
	r.has("")
}

func TestOpeningThroughAnotherPipeFencesTheHandle(t *testing.T) {
	r := inMemory(t)
	r.pipe(selecting("$1:id::INT * 10"))
	old := r.open("c")
	r.send(old, 1)
	c := r.open("c", piped)
	laketest.Is(t, old.Append(r.ctx, "2", jsonLines(`{"id":2}`)), channel.ErrFenced)
	r.ok(c.Append(r.ctx, "1", jsonLines(`{"id":1}`)))
	r.ok(r.Flush(r.ctx))
	r.has("10")
	r.ok(r.ResetChannel(r.ctx, r.T, "c", ""))
	laketest.Is(t, c.Append(r.ctx, "2", jsonLines(`{"id":2}`)), channel.ErrFenced)
}

func TestAChannelNeedsAStreamingPipeIntoItsTable(t *testing.T) {
	r := inMemory(t)
	r.ok(laketest.Err(r.CreateTable(r.ctx, "other", laketest.Columns("id INT"))))
	p := r.pipe(laketest.FromIn(pipe.Copy{}))
	laketest.Says(t, laketest.Err(r.OpenChannel(r.ctx, r.T, "c", piped)), "it loads files")
	r.ok(laketest.Err(p.Replace(r.ctx, pipe.Copy{Into: "other", From: pipe.Streaming})))
	laketest.Says(t, laketest.Err(r.OpenElastic(r.ctx, r.T, channel.ElasticOptions{Pipe: "p"})), `it loads table "other", not "t"`)
}
