package channel_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
)

func place(r *loadmeta.StreamReject) string {
	return fmt.Sprintf("%s(%s,%s] row %d line %d offset %d %s %q", r.Channel, r.After, r.Through, r.Row, r.Line, r.Offset, r.Column, r.Record)
}

func TestRejectedRowsAreKeptAndReported(t *testing.T) {
	r := rigOf(t, laketest.New(t, "id INT NOT NULL"))
	a, b := r.open("a"), r.open("b")
	r.send(a, 1)
	r.ok(b.Append(r.ctx, "7", lines("{}\n{\"id\":2}")))
	r.ok(a.Append(r.ctx, "5", lines("{\"id\":3}\n\n{\"id\":\"x\"}\n{\"id\":4}\n?")))
	ack := r.acked(r.elastic().AppendOnce(r.ctx, "request", lines(`{"id":null}`)))
	commit := r.flush(a)
	r.has("1 2 3 4")
	laketest.Equal(t, summary(commit), "token=5 rows=3 rejected=2 replayed=0")
	laketest.Says(t, commit.Err(), `2 of 5 rows were rejected; the first, in the append "5"`)
	_, isRowError := errors.AsType[*format.RowError](commit.Err())
	laketest.Equal(t, isRowError, true)

	want := []string{
		`b(,7] row 1 line 1 offset 0 id "{}\n"`,
		`a(1,5] row 2 line 3 offset 16 id "{\"id\":\"x\"}\n"`,
		`a(1,5] row 4 line 5 offset 30  "?\n"`,
		`(,request] row 1 line 1 offset 6 id "{\"id\":null}\n"`,
	}
	reported := append(append(r.flush(b).Rejects, commit.Rejects...), r.committed(ack.Wait(r.ctx)).Rejects...)
	kept := r.rejects()
	for i := range want {
		laketest.Equal(t, place(&reported[i]), want[i])
		laketest.Equal(t, *kept[i], reported[i])
	}
	r.ok(r.flush(a).Err())
}

func TestTheTokenAdvancesWhenAllRowsAreRejected(t *testing.T) {
	r := inMemory(t)
	c := r.open("a")
	r.ok(c.Append(r.ctx, "1", lines(strings.Repeat("bad\n", 5000))))
	commit := r.flush(c)
	laketest.Equal(t, summary(commit), "token=1 rows=0 rejected=5000 replayed=0")
	laketest.Equal(t, len(commit.Rejects), 100)
	laketest.Equal(t, len(r.rejects()), 5000)
	laketest.Equal(t, r.list(), "a=1")
	laketest.Equal(t, len(r.Live()), 0)
}

func TestStrictRefusesTheWholeAppend(t *testing.T) {
	r := inMemory(t)
	c, bad := r.open("a", channel.Options{Strict: true}), lines("{\"id\":2}\n{\"id\":\"x\"}")
	r.send(c, 1)
	for _, err := range []error{c.Append(r.ctx, "2", bad), laketest.Err(r.elastic(channel.ElasticOptions{Strict: true}).Append(r.ctx, bad))} {
		fault, ok := errors.AsType[*format.RowError](err)
		laketest.Equal(t, ok && fault.Row == 2 && fault.Column == "id", true)
	}
	laketest.Equal(t, summary(r.flush(c)), "token=1 rows=1 rejected=0 replayed=0")
	r.send(c, 3)
	r.flush(c)
	r.has("1 3")
	laketest.Equal(t, len(r.rejects()), 0)
}

// Whatever one channel is given, each line is accounted for, and the others are unharmed.
func TestJunkStaysInItsOwnAppend(t *testing.T) {
	junk := []string{
		`{"id":`, `{"id":1`, `{"id":"1`, `{"id":"\`, `{"x":[`, `[`, `]`, `[{"id":1}]`, `7`, `null`, `"`,
		"\x1f\x8b\x08\x00", "\xff\xfe{\x00", "PAR1\x00", "\x00", "x\ufeff", "{\"id\":\r", strings.Repeat(`{"x":`, 20_000),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		text := []byte(`{"id":[`)
		for range random.IntN(12) {
			const alphabet = "{}[]\":,\\ \r1id\x00\xff"
			text = append(text, alphabet[random.IntN(len(alphabet))])
		}
		junk = append(junk, string(text)+"?")
	}
	junk = append(junk, `{"id":"`+strings.Repeat("9", 17<<20)+`"}`)

	r := inMemory(t)
	bad, good := r.open("bad"), r.open("good")
	for i, text := range junk {
		r.ok(bad.Append(r.ctx, "first", lines(text)))
		r.send(good, i+1)
		if len(text) < 1<<20 {
			r.ok(bad.Append(r.ctx, "last", lines(text)))
		}
		commit := r.flush(bad)
		if commit.RowsLoaded != 0 || commit.Rejects[0].Through != "first" || commit.Rejects[commit.RowsRejected-1].Through != commit.OffsetToken || commit.RowsRejected > 2 {
			t.Errorf("%.40q: %.500s", text, fmt.Sprintf("%+v", commit))
		}
		laketest.Equal(t, summary(r.flush(good)), fmt.Sprintf("token=%d rows=1 rejected=0 replayed=0", i+1))
	}
	_, all := upTo(len(junk))
	r.has(all)
}

func TestRejectsFindTheirAppendsAcrossBlocks(t *testing.T) {
	r := inMemory(t)
	c := r.open("a")
	for i := range 300 {
		r.ok(c.Append(r.ctx, strconv.Itoa(i), lines(strings.Repeat(`{"id":1}`+strings.Repeat(" ", 100)+"\n", i)+`{"id":`)))
	}
	laketest.Equal(t, summary(r.flush(c)), "token=299 rows=44850 rejected=300 replayed=0")
	for i, reject := range r.rejects() {
		laketest.Equal(t, fmt.Sprint(reject.Through, " ", reject.Row, reject.Line), fmt.Sprint(i, i+1, i+1))
	}
}

func TestRejectsAreFoundByTimeUntilPruned(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		c := r.open("a")
		for _, token := range []string{"a", "b", "c"} {
			r.ok(c.Append(r.ctx, token, lines("bad")))
			r.flush(c)
			r.Advance(laketest.Day)
		}
		between := func(from, to time.Time) (tokens string) {
			for _, reject := range laketest.Collect(t, r.LoadMetadata(r.T).StreamRejects(r.ctx, from, to)) {
				tokens += reject.Through
			}
			return tokens
		}
		second, never := laketest.Start.Add(laketest.Day), time.Time{}
		laketest.Equal(t, between(second, never), "bc")
		laketest.Equal(t, between(never, second), "a")
		laketest.Equal(t, between(second, second.Add(time.Second)), "b")

		ctx, stop := context.WithCancel(r.ctx)
		r.Advance(62 * laketest.Day)
		running := start(func() error { return r.Run(ctx) })
		laketest.Equal(t, between(never, never), "bc")
		r.Advance(time.Hour)
		pass(time.Second)
		stored, _, err := r.disk.List(r.ctx, "", "")
		r.ok(err)
		laketest.Equal(t, len(stored), 2)
		stop()
		r.ok(<-running)
	})
}
