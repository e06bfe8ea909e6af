package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

const (
	bulkRetention = 64 * laketest.Day
	pipeRetention = 14 * laketest.Day
)

// reference is what the docs say of one stage, one table, its pipe and its channels.
type reference struct {
	now   time.Time
	files map[string]file
	puts  int
	loads int // numbers the outcomes in the order of their commits

	rows []row
	// ordered counts the rows whose places are settled. Those after them keep
	// their order only among the rows of the same origin.
	ordered int

	bulk    bulkLedger
	pipe    pipeState
	streams streams
	corrections
}

type file struct {
	content  content
	modified time.Time
	version  int
}

type row struct {
	v      int
	origin string // a file's path, a channel's name, or an Elastic append's request id
	day    string // on which its file was modified, or NULL
}

func (r row) String() string { return fmt.Sprintf("%d|%s|%s", r.v, r.origin, r.day) }

// content has a row on each line: a number, or else a bad one.
type content string

// unclosed is a line past which a file cannot be read.
const unclosed = `"`

// parse gives each good row the origin and the day of a model.
func (m *reference) parse(c content, model row) (good []row, badLines []int) {
	for i, line := range strings.Fields(string(c)) {
		var err error
		model.v, err = strconv.Atoi(line)
		if err == nil && (model.v != tooWide || m.widenings > 0) {
			good = append(good, model)
		} else {
			badLines = append(badLines, i+1)
		}
	}
	return good, badLines
}

func (f file) row(path string) row { return row{origin: path, day: f.modified.Format(time.DateOnly)} }

type condition string

func (c condition) holds(r row) bool {
	return map[condition]bool{"origin = 'a'": r.origin == "a", "v > 2": r.v > 2}[c]
}

// outcome is what a load did with a file.
type outcome struct {
	purged bool // its file was deleted by COPY

	path     string
	file     file
	status   loadmeta.Status
	reason   loadmeta.Reason
	rows     []row
	badLines []int // a missing file has the line 0
	oldLines int   // that were not read again
	time     time.Time
	number   int // among the commits
	byPipe   bool
	cleared  bool // the table has been truncated since
}

func (o outcome) loaded() bool {
	return o.status == loadmeta.Loaded || o.status == loadmeta.PartiallyLoaded
}

func (o outcome) missing() bool { return slices.Contains(o.badLines, 0) }

func (o outcome) String() string {
	return outcomeText(&loadmeta.Outcome{
		Path: o.path, Status: o.status, Reason: o.reason, RowsLoaded: int64(len(o.rows)), ErrorsSeen: int64(len(o.badLines)),
	})
}

func outcomeText(o *loadmeta.Outcome) string {
	return fmt.Sprintf("%s %s(%s) rows=%d errors=%d", o.Path, o.Status, o.Reason, o.RowsLoaded, o.ErrorsSeen)
}

func (m *reference) skip(path string, reason loadmeta.Reason) outcome {
	return outcome{path: path, file: m.files[path], status: loadmeta.Skipped, reason: reason, time: m.now}
}

func (*reference) lastLoad(loads []outcome, path string) (last outcome) {
	for _, o := range loads {
		if o.path == path && o.loaded() && o.number >= last.number {
			last = o
		}
	}
	return last
}

// grownFrom returns the bytes of the last of the loads, if the file at the path has only grown since.
func (m *reference) grownFrom(loads []outcome, path string) (last outcome, grown bool) {
	last = m.lastLoad(loads, path)
	old, now := string(last.file.content), string(m.files[path].content)
	if last.purged || old == "" || old == now || !strings.HasPrefix(now, old) {
		return outcome{}, false
	}
	return last, true
}

// read applies ON_ERROR to the lines of a file that follow its old content.
func (m *reference) read(path string, old content, onError pipe.OnError) outcome {
	f, exists := m.files[path]
	o := outcome{path: path, file: f, status: loadmeta.Failed, time: m.now}
	if !exists {
		o.badLines = []int{0}
		return o
	}
	oldLines, lines := strings.Fields(string(old)), strings.Fields(string(f.content))
	o.oldLines = len(oldLines)
	if n := len(oldLines); n > 0 && oldLines[n-1] != lines[n-1] {
		o.badLines = []int{n} // the old end was torn
		return o
	}
	good, badLines := m.parse(f.content[len(old):], f.row(path))
	for i := range badLines {
		badLines[i] += len(oldLines)
	}
	bad, all := len(badLines), len(good)+len(badLines)
	tolerated := map[pipe.OnError]bool{
		pipe.Continue: true, pipe.SkipFileAt(2): bad < 2,
		pipe.SkipFileAbove(40): 100*bad <= 40*all, pipe.SkipFileAbove(50): 100*bad <= 50*all,
	}[onError]
	switch o.badLines = badLines; {
	case bad == 0:
		o.status, o.rows = loadmeta.Loaded, good
	case tolerated && len(good) > 0 && !strings.Contains(string(f.content), unclosed):
		o.status, o.rows = loadmeta.PartiallyLoaded, good
	}
	return o
}

// isOlder is false at the very end of the span.
func (m *reference) isOlder(t time.Time, span time.Duration) bool { return m.now.Sub(t) > span }

// remembered returns the outcomes that still count. A span runs from the later
// of the load and the file's modification.
func remembered(history []outcome, since time.Time) []outcome {
	return slices.DeleteFunc(slices.Clone(history), func(o outcome) bool { return o.time.Before(since) && o.file.modified.Before(since) })
}

// recognize takes a file that was put again with the same bytes for the same file, modified later.
func (m *reference) recognize(history []outcome, since time.Time, path string) {
	for i, o := range history {
		if f := m.files[path]; o.path == path && !o.missing() && o.file.content == f.content && f.version > 0 && len(remembered(history[i:i+1], since)) > 0 {
			history[i].file = f
		}
	}
}

func (m *reference) delete(where condition) (deleted int64) {
	before := len(m.rows)
	m.rows = slices.DeleteFunc(m.rows, where.holds)
	m.ordered = len(m.rows)
	return int64(before - len(m.rows))
}

func (m *reference) truncate() {
	m.rows, m.ordered, m.bulk = nil, 0, bulkLedger{}
	m.streams.rejects = nil
	m.replayable = nil
	for i := range m.pipe.history {
		m.pipe.history[i].cleared = true
	}
	for path, k := range m.pipe.known {
		k.lastLoad.cleared = true
		m.pipe.known[path] = k
	}
}
