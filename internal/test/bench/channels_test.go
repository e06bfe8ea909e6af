package main

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table"
)

// These are timed as the pipes' benchmarks are, on the events workload:
//
//	go test ./internal/test/bench -run '^$' -bench 'Channel(NDJSON|Structs|Crowd)' -benchtime 5x
//	go test ./internal/test/bench -run '^$' -bench ChannelWait -benchtime 201x
//	go test ./internal/test/bench -run '^$' -bench ChannelLatency -benchtime 1x

// BenchmarkChannelNDJSON loads one file by bulk COPY, and through a named channel
// in pieces of 1 MiB. Both sides include reading it.
func BenchmarkChannelNDJSON(b *testing.B) {
	ctx, w, data := b.Context(), eventsInput(b), b.TempDir()
	laketest.Check(b, prepareData(ctx, config{data: data, scale: 1, workloads: []workload{w}}))
	laketest.Check(b, warmUp(ctx, job{Workload: w.name, Data: data, Rows: w.fullRows}, w))
	took := timings{}
	for b.Loop() {
		l := newEventLake(b, data)
		took.add(b, "copy", func() error { return laketest.Err(l.Copy(ctx, w.copyFrom(l.load.From))) })
		l.finish(w.fullRows)

		l = newEventLake(b, data)
		took.add(b, "channel", func() error { return l.stream(filepath.Join(data, w.path), 1<<20, l.channels(1)) })
		l.finish(w.fullRows)
	}
	took.reportRate(b, "copy", "channel")
}

// BenchmarkChannelCrowd deals one file, in appends of 16 KiB, to one channel and
// to 2,000 in turn. Opening them is timed apart. The heap includes garbage.
func BenchmarkChannelCrowd(b *testing.B) {
	const scale = 0.5
	w, data := eventsInput(b), b.TempDir()
	laketest.Check(b, prepareData(b.Context(), config{data: data, scale: scale, workloads: []workload{w}}))
	took, peaks := timings{}, map[string]uint64{}
	for b.Loop() {
		for _, n := range []int{1, 2000} {
			l, side := newEventLake(b, data), fmt.Sprint(n, "ch")
			var channels []*channel.Channel
			took.add(b, "open-"+side, func() error { channels = l.channels(n); return nil })
			peaks[side] = max(peaks[side], peakHeap(func() {
				took.add(b, side, func() error { return l.stream(filepath.Join(data, w.path), 16<<10, channels) })
			}))
			l.finish(w.rows(scale))
		}
	}
	took.reportRate(b, "1ch", "2000ch")
	b.ReportMetric(1000*summarize(took["open-2000ch"]).Seconds, "open-2000ch-ms")
	b.ReportMetric(float64(max(128, 32*runtime.GOMAXPROCS(0))), "budget-MiB") // the default MemoryLimit
	for side, peak := range peaks {
		b.ReportMetric(float64(peak)/(1<<20), side+"-heap-MiB")
	}
}

// BenchmarkChannelStructs counts the whole process's allocations, so those of the
// commits too, while structs are appended one to a call and 1,000 to a call.
func BenchmarkChannelStructs(b *testing.B) {
	const rows = 200_000
	all := sampleEvents(1000)
	for _, each := range []int{1, len(all)} {
		b.Run(fmt.Sprint(each), func(b *testing.B) {
			l := newEventLake(b, b.TempDir())
			ctx, ch, sent := b.Context(), l.channels(1)[0], int64(0)
			send := func() {
				for i := 0; i < rows; i += each {
					// To spell a token for each would be the caller's allocation.
					if err := ch.Append(ctx, "token", channel.Structs(all[i%len(all):][:each]...)); err != nil {
						b.Fatal(err)
					}
				}
				laketest.Check(b, laketest.Err(ch.Flush(ctx)))
				sent += rows
			}
			send() // fills the pools
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				send()
			}
			runtime.ReadMemStats(&after)
			counted := float64(sent - rows)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(b.Elapsed())/counted, "ns/row")
			b.ReportMetric(float64(after.Mallocs-before.Mallocs)/counted, "allocs/row")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/counted, "B/row")
			l.finish(sent)
		})
	}
}

// BenchmarkChannelWait appends one row and waits for it. The "floor" writes and
// syncs a small file, and commits one row to SQLite with the catalog's durability.
func BenchmarkChannelWait(b *testing.B) {
	ctx, dir, row := b.Context(), b.TempDir(), sampleEvents(1)
	db, err := sql.Open("sqlite", filepath.Join(dir, "floor.db")+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(ON)")
	laketest.Check(b, err)
	defer func() { laketest.Check(b, db.Close()) }()
	laketest.Check(b, laketest.Err(db.ExecContext(ctx, `CREATE TABLE files (name TEXT)`)))

	l := newEventLake(b, dir)
	ch, took, content := l.channels(1)[0], timings{}, make([]byte, 1<<10)
	var rows int64
	for b.Loop() {
		rows++
		token := strconv.FormatInt(rows, 10)
		took.add(b, "floor", func() error {
			file, err := os.Create(filepath.Join(dir, token))
			if err != nil {
				return err
			}
			return errors.Join(laketest.Err(file.Write(content)), file.Sync(), file.Close(),
				laketest.Err(db.ExecContext(ctx, `INSERT INTO files VALUES ($1)`, token)))
		})
		took.add(b, "wait", func() error {
			return errors.Join(ch.Append(ctx, token, channel.Structs(row...)), ch.WaitFor(ctx, token))
		})
	}
	l.finish(rows)
	took.report(b, "floor", "wait")
}

// BenchmarkChannelLatency has 16 channels take 80,000 rows a second between them,
// for five seconds an iteration, with upkeep running. An append is timed from when
// it was due, so that a stall counts against those behind it, to its commit.
// Writers leave that to the default "lag", or are "waiting" after each append.
func BenchmarkChannelLatency(b *testing.B) {
	const writers, appends, every = 16, 100, 50 * time.Millisecond
	ctx, rows := b.Context(), sampleEvents(250)
	write := func(l eventLake, name string, start time.Time, wait bool, latencies []time.Duration) error {
		due := func(i int) time.Time { return start.Add(time.Duration(i) * every) }
		var committed int
		ch, err := l.OpenChannel(ctx, l.table, name, channel.Options{OnCommit: func(c channel.Commit) {
			for end := committed + int(c.RowsLoaded)/len(rows); committed < end; committed++ {
				latencies[committed] = time.Since(due(committed))
			}
		}})
		for i := 0; i < appends && err == nil; i++ {
			time.Sleep(time.Until(due(i)))
			token := strconv.Itoa(i)
			if err = ch.Append(ctx, token, channel.Structs(rows...)); err == nil && wait {
				err = ch.WaitFor(ctx, token)
			}
		}
		if err != nil {
			return err
		}
		time.Sleep(time.Until(start.Add(appends*every + time.Second))) // Close would hasten the last commit
		return ch.Close(ctx)
	}
	all := map[string][]time.Duration{}
	for b.Loop() {
		for _, side := range []string{"lag", "waiting"} {
			l := newEventLake(b, b.TempDir())
			l.run()
			var group errgroup.Group
			start, latencies := time.Now().Add(4*every), make([]time.Duration, writers*appends)
			for w := range writers {
				group.Go(func() error {
					return write(l, strconv.Itoa(w), start.Add(every*time.Duration(w)/writers), side == "waiting", latencies[w*appends:])
				})
			}
			laketest.Check(b, group.Wait())
			l.finish(int64(len(latencies) * len(rows)))
			all[side] = append(all[side], latencies...)
		}
	}
	b.ReportMetric(0, "ns/op")
	for side, latencies := range all {
		slices.Sort(latencies)
		for _, percent := range []int{50, 99} {
			b.ReportMetric(1000*latencies[len(latencies)*percent/100].Seconds(), fmt.Sprintf("%s-p%d-ms", side, percent))
		}
	}
}

// reportRate gives a side's speed as a share of the baseline's.
func (t timings) reportRate(b *testing.B, baseline, side string) {
	t.report(b, baseline)
	b.ReportMetric(summarize(t[baseline]).Seconds/summarize(t[side]).Seconds, side+"-rate/"+baseline+"-rate")
}

// peakHeap samples the bytes of heap objects each millisecond.
func peakHeap(work func()) (peak uint64) {
	runtime.GC()
	runtime.GC() // the second empties the pools of an earlier side
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for tick := time.Tick(time.Millisecond); ; {
			metrics.Read(heap)
			peak = max(peak, heap[0].Value.Uint64())
			select {
			case <-tick:
			case <-stop:
				return
			}
		}
	}()
	defer func() { close(stop); <-stopped }()
	work()
	return
}

func eventsInput(b *testing.B) workload {
	w, err := findWorkload("events")
	laketest.Check(b, err)
	return w
}

type event struct {
	ID      int64     `penstock:"event_id"`
	Time    time.Time `penstock:"event_ts"`
	User    int       `penstock:"user_id"`
	Kind    string
	Amount  float64
	OK      bool
	Country string
	URL     string
	Note    *string
}

func sampleEvents(n int) []event {
	s, all := newSource(), make([]event, n)
	for i := range all {
		all[i] = event{
			ID: int64(i), Time: s.moment(), User: s.between(1, 1_000_000), Kind: s.pick("view", "click", "search"), Amount: s.price(),
			OK: !s.oneIn(20), Country: s.country(), URL: "https://example.com/" + s.word() + "/" + s.word(),
		}
		if !s.oneIn(5) {
			all[i].Note = new(s.text(3, 9))
		}
	}
	return all
}

// eventLake has the table of the events workload too.
type eventLake struct {
	benchLake
	table *table.Table
}

func newEventLake(b *testing.B, location string) eventLake {
	l, w := newBenchLake(b, location), eventsInput(b)
	t, err := l.CreateTable(b.Context(), w.name, w.columns)
	laketest.Check(b, err)
	return eventLake{l, t}
}

func (l eventLake) channels(n int) []*channel.Channel {
	all := make([]*channel.Channel, n)
	for i := range all {
		var err error
		all[i], err = l.OpenChannel(l.b.Context(), l.table, strconv.Itoa(i))
		laketest.Check(l.b, err)
	}
	return all
}

// stream deals a file's whole lines to the channels, with its offsets as tokens, and flushes.
func (l eventLake) stream(path string, pieceSize int, channels []*channel.Channel) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	ctx, piece := l.b.Context(), make([]byte, pieceSize)
	for turn, offset := 0, int64(0); ; turn++ {
		n, err := file.ReadAt(piece, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		lines := piece[:bytes.LastIndexByte(piece[:n], '\n')+1]
		if len(lines) == 0 {
			return l.Flush(ctx)
		}
		offset += int64(len(lines))
		if err := channels[turn%len(channels)].Append(ctx, strconv.FormatInt(offset, 10), channel.NDJSON(lines)); err != nil {
			return err
		}
	}
}

func (l eventLake) finish(rows int64) {
	l.b.Helper()
	l.mustHave(l.table.Name(), rows)
	l.close()
}
