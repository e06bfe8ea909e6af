package model

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
)

// tooWide is rejected until its column has been widened.
const tooWide = 100

// widths are the column's types. The third and the last need its files rewritten.
var widths = []string{"NUMBER(2,0)", "NUMBER(12,0)", "NUMBER(13,1)", "NUMBER(25,1)", "NUMBER(30,2)"}

type corrections struct {
	widenings   int
	expireAfter time.Duration // zero if rows do not expire
	replayable  []replayable
	replayed    []fileLine
}

// replayable is a line of a file that loaded in part, which was rejected for being too wide.
type replayable struct {
	load outcome
	line int
}

// fileLine is a line of the outcome with that number.
type fileLine struct{ number, line int }

func (c content) isTooWideAt(line int) bool {
	return strings.Fields(string(c))[line-1] == strconv.Itoa(tooWide)
}

// noteRejects also gives up the earlier rejects of the lines that a load has read again.
func (m *reference) noteRejects(o outcome) {
	if !o.loaded() {
		return
	}
	m.replayable = slices.DeleteFunc(m.replayable, func(r replayable) bool { return r.load.path == o.path && r.line > o.oldLines })
	for _, line := range o.badLines {
		if o.status == loadmeta.PartiallyLoaded && o.file.content.isTooWideAt(line) {
			m.replayable = append(m.replayable, replayable{o, line})
		}
	}
}

// mayHaveBeenPruned reports whether a pipe's reject has expired, since the docs do not say how soon that is pruned.
func (m *reference) mayHaveBeenPruned() bool {
	return slices.ContainsFunc(m.replayable, func(r replayable) bool { return r.load.byPipe && m.isOlder(r.load.time, pipeRetention) })
}

func (m *reference) replay() (loaded int) {
	if m.widenings == 0 {
		return 0
	}
	before := len(m.rows)
	for _, r := range m.replayable {
		if !m.isOlder(r.load.time, bulkRetention) {
			fixed := r.load.file.row(r.load.path)
			fixed.v = tooWide
			m.rows = append(m.rows, fixed)
			m.replayed = append(m.replayed, fileLine{r.load.number, r.line})
		}
	}
	m.replayable = nil
	m.streams.rejects = slices.DeleteFunc(m.streams.rejects, func(r streamReject) bool {
		loads := r.isTooWide && !m.isOlder(r.time, bulkRetention)
		if loads {
			m.rows = append(m.rows, row{tooWide, r.origin, "NULL"})
		}
		return loads
	})
	return len(m.rows) - before
}

// replaceRows records an outcome of the pipe, which takes the place of its file's rows if it loaded.
func (m *reference) replaceRows(o outcome) {
	if o.loaded() {
		isOld := func(r row) bool { return r.origin == o.path }
		settled := slices.DeleteFunc(slices.Clone(m.rows[:m.ordered]), isOld)
		m.ordered = len(settled)
		m.rows = slices.DeleteFunc(m.rows, isOld)
	}
	m.record(o)
}

// isOnlyCopy reports whether the rows of a file are certain to be just those of one load by COPY.
func (m *reference) isOnlyCopy(last outcome, known []outcome, since time.Time) bool {
	isEarlier := func(o outcome) bool { return o.path == last.path && o.loaded() && o.number < last.number }
	isForgotten := func(o outcome) bool { return o.loaded() && o.time.Before(since) }
	mayHaveReplaced := last.time.Before(since) && slices.ContainsFunc(m.pipe.history, isForgotten)
	return !last.byPipe && !slices.ContainsFunc(known, isEarlier) && !mayHaveReplaced
}

// expire deletes the rows whose whole day is past the limit.
func (m *reference) expire() (deleted int) {
	before := len(m.rows)
	m.rows = slices.DeleteFunc(m.rows, func(r row) bool {
		day, err := time.Parse(time.DateOnly, r.day)
		return err == nil && m.expireAfter > 0 && m.isOlder(day.Add(laketest.Day), m.expireAfter)
	})
	m.ordered = len(m.rows)
	return before - len(m.rows)
}
