package rest

import (
	"fmt"
	"hash/crc32"
	"iter"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

const (
	maxEntries   = 10_000
	reportWindow = 10 * time.Minute
	// Many clients stop polling at the first sight of their file, so one that
	// will load in a moment is not shown as in progress.
	inProgressAfter = 10 * time.Second
	// reportRoom is about what the longest report holds while it is made.
	reportRoom = 16 << 20
)

type fileEntry struct {
	Path           string `json:"path"`
	StageLocation  string `json:"stageLocation"`
	FileSize       int64  `json:"fileSize"`
	TimeReceived   string `json:"timeReceived"`
	LastInsertTime string `json:"lastInsertTime,omitzero"`
	RowsInserted   int64  `json:"rowsInserted"`
	RowsParsed     int64  `json:"rowsParsed"`
	ErrorsSeen     int64  `json:"errorsSeen"`
	ErrorLimit     int64  `json:"errorLimit"`
	Complete       bool   `json:"complete"`
	Status         string `json:"status"`

	FirstError          string `json:"firstError,omitzero"`
	FirstErrorLine      int64  `json:"firstErrorLineNum,omitzero"`
	FirstErrorCharacter int64  `json:"firstErrorCharacterPos,omitzero"`
	FirstErrorColumn    string `json:"firstErrorColumnName,omitzero"`
	SystemError         string `json:"systemError,omitzero"`
}

func spellTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// isEvent leaves out a file that came again under a used name, as Snowflake does.
func isEvent(e *loadmeta.Entry) bool { return e.Reason != loadmeta.NameTaken }

// fileStatus is one of the four that Snowflake has here. Its Java client refuses
// a whole report that has another, so a skipped file counts as loaded if its rows
// are in the table, and else as failed.
func fileStatus(e *loadmeta.Entry) string {
	switch {
	case e.Status == "":
		return "LOAD_IN_PROGRESS"
	case e.Status != loadmeta.Skipped:
		return string(e.Status)
	case e.Reason == loadmeta.SameContent || e.Reason == loadmeta.AlreadyLoaded:
		return string(loadmeta.Loaded)
	default:
		return string(loadmeta.Failed)
	}
}

func (p *filePipe) entry(e *loadmeta.Entry) fileEntry {
	folder := p.folder()
	if !strings.HasPrefix(e.Path, folder) { // an event brought it, or the prefix has changed
		folder = ""
	}
	f := fileEntry{
		Path: e.Path[len(folder):], StageLocation: e.Location + folder, FileSize: e.Size,
		TimeReceived: spellTime(e.QueuedAt), LastInsertTime: spellTime(e.Time),
		RowsInserted: e.RowsLoaded, RowsParsed: e.RowsParsed, ErrorsSeen: e.ErrorsSeen, ErrorLimit: e.ErrorLimit,
		Complete: e.Status != "", Status: fileStatus(e), SystemError: string(e.Reason),
	}
	if first := e.FirstError; first != nil {
		f.FirstError, f.FirstErrorLine, f.FirstErrorCharacter, f.FirstErrorColumn = first.Message, first.Line, first.Character, first.Column
		if first.Code == types.CodeMissingFileRow {
			f.SystemError = first.Message
		}
	}
	return f
}

type insertReportBody struct {
	Pipe     string      `json:"pipe"`
	Complete bool        `json:"completeResult"`
	Next     string      `json:"nextBeginMark"`
	Files    []fileEntry `json:"files"`
}

var isMark = regexp.MustCompile(`^(\d{1,18}_\d{1,18})?$`)

// markPrefix starts each mark of a pipe. A pipe that is made again numbers its loads
// afresh, so a mark says whose it is.
func markPrefix(pipeID string) string { return fmt.Sprintf("%d_", crc32.ChecksumIEEE([]byte(pipeID))) }

func formatMark(pipeID string, seq int64) string {
	return markPrefix(pipeID) + strconv.FormatInt(seq, 10)
}

// parseMark returns the number of the load that a mark starts at, or zero if the mark is not the pipe's.
func parseMark(pipeID, mark string) int64 {
	digits, isOwn := strings.CutPrefix(mark, markPrefix(pipeID))
	seq, err := strconv.ParseInt(digits, 10, 64)
	if !isOwn || err != nil {
		return 0
	}
	return seq
}

func (h *Handler) insertReport(c *call) (reply, error) {
	p, err := h.filePipe(c, monitor, "MONITOR")
	if err != nil {
		return reply{}, err
	}
	mark, recent := c.query.Get("beginMark"), reportWindow
	if !isMark.MatchString(mark) {
		return reply{}, malformed("beginMark must be the nextBeginMark of an earlier report")
	}
	if text := c.query.Get("recentSeconds"); text != "" {
		seconds, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return reply{}, malformed("recentSeconds must be a whole number of seconds")
		}
		recent = time.Duration(seconds) * time.Second
	}
	release, err := reserve(c.Context(), h.bodies.plain, reportRoom)
	if err != nil {
		return reply{}, err
	}
	defer release()
	inspector, err := wiring.Of[pipe.Pipe]().NewInspector(c.Context(), p.Pipe)
	if err != nil {
		return reply{}, err
	}
	fromSeq := parseMark(inspector.PipeID(), mark)
	history, err := inspector.RecentHistory(c.Context(), fromSeq, reportWindow, maxEntries)
	if err != nil {
		return reply{}, err
	}
	missesEntries := mark != "" && (history.TooOld || fromSeq > history.NextSeq)
	body := insertReportBody{
		Pipe:     p.fullName,
		Complete: !history.TooMany && !missesEntries,
		Next:     formatMark(inspector.PipeID(), history.NextSeq),
		Files:    []fileEntry{},
	}
	for _, e := range history.Entries {
		if isEvent(e) && history.Now.Sub(e.Time) <= recent {
			body.Files = append(body.Files, p.entry(e))
		}
	}
	for _, e := range history.Waiting {
		if history.Now.Sub(e.QueuedAt) >= inProgressAfter {
			body.Files = append(body.Files, p.entry(e))
		}
	}
	return jsonReply(body)
}

type historyScanBody struct {
	Pipe       string      `json:"pipe"`
	Complete   bool        `json:"completeResult,string"`
	Start      string      `json:"startTimeInclusive"`
	End        string      `json:"endTimeExclusive"`
	RangeStart *string     `json:"rangeStartTime"`
	RangeEnd   *string     `json:"rangeEndTime"`
	Files      []fileEntry `json:"files"`
}

func (h *Handler) loadHistoryScan(c *call) (reply, error) {
	p, err := h.filePipe(c, monitor, "MONITOR")
	if err != nil {
		return reply{}, err
	}
	start, end, err := c.timeRange()
	if err != nil {
		return reply{}, err
	}
	release, err := reserve(c.Context(), h.bodies.plain, reportRoom)
	if err != nil {
		return reply{}, err
	}
	defer release()
	body := historyScanBody{Pipe: p.fullName, Start: spellTime(start), End: spellTime(end), Files: []fileEntry{}}
	if end.IsZero() {
		body.End = spellTime(h.options.Now())
	}
	entries, err := earliest(p.LoadMetadata().History(c.Context(), start, end), maxEntries+1)
	if err != nil {
		return reply{}, err
	}
	body.Complete = len(entries) <= maxEntries
	for _, e := range entries[:min(len(entries), maxEntries)] {
		body.Files = append(body.Files, p.entry(e))
	}
	if n := len(body.Files); n > 0 {
		body.RangeStart, body.RangeEnd = &body.Files[0].LastInsertTime, &body.Files[n-1].LastInsertTime
	}
	return jsonReply(body)
}

// earliest returns the first n events by time, which is what callers page by. A
// history is in order of commit, and a load reads the clock before it waits to commit.
func earliest(history iter.Seq2[*loadmeta.Entry, error], n int) (kept []*loadmeta.Entry, _ error) {
	const longestWait = time.Minute
	for e, err := range history {
		if err != nil {
			return nil, err
		}
		if len(kept) == n && e.Time.Sub(kept[n-1].Time) > longestWait {
			break
		}
		if at := sort.Search(len(kept), func(i int) bool { return kept[i].Time.After(e.Time) }); at < n && isEvent(e) {
			kept = slices.Insert(kept[:min(len(kept), n-1)], at, e)
		}
	}
	return kept, nil
}

// timeRange has a zero end if none was given.
func (c *call) timeRange() (start, end time.Time, err error) {
	if start, err = c.timeOf("startTimeInclusive"); err != nil || c.query.Get("endTimeExclusive") == "" {
		return start, end, err
	}
	if end, err = c.timeOf("endTimeExclusive"); err == nil && (end.Before(start) || end.IsZero()) {
		err = malformed("endTimeExclusive is before startTimeInclusive")
	}
	return start, end, err
}

// timeOf reads ISO 8601, in UTC if it has no zone.
func (c *call) timeOf(parameter string) (time.Time, error) {
	text := strings.ReplaceAll(c.query.Get(parameter), " ", "+") // a zone's plus that was not escaped
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", ""} {
			if t, err := time.Parse(layout+zone, text); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, malformed("%s must be a time such as 2026-03-01T08:00:00Z", parameter)
}
