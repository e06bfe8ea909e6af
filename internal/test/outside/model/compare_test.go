package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
)

// same compares values as they print.
func (r *player) same(what string, got, want any) {
	if got, want := fmt.Sprint(got), fmt.Sprint(want); got != want {
		r.Fatalf("%s\n     lake: %s\nreference: %s", what, got, want)
	}
}

func sorted(texts []string) []string { return slices.Sorted(slices.Values(texts)) }

// reader takes the nodes in turn.
func (r *run) reader() *laketest.Lake { return r.nodes[r.step%len(r.nodes)] }

// compareRecords is slow, and records last, so it comes only before a step that forgets some.
func (r *run) compareRecords() {
	l := r.reader()
	r.compareHistory("COPY's", l.LoadMetadata(l.T), "", bulkRetention, r.bulk.history)
	r.compareHistory("the pipe's", r.pipeOf(l).LoadMetadata(), "p", pipeRetention, r.pipe.history)
	r.same("the files notified", sorted(r.outside.notifications()), sorted(r.pipe.notified))
	r.compareQueue()
	r.compareChannels(l)
}

// compare follows every step.
func (r *run) compare() {
	l := r.reader()
	r.compareRows(l)
	var staged []string
	for _, f := range laketest.Collect(r, l.In.List(r.Context(), "")) {
		staged = append(staged, f.Path)
	}
	r.same("the staged files", staged, slices.Sorted(maps.Keys(r.files)))
}

// compareRows settles the order that the docs leave open, which must then last.
func (r *run) compareRows(l *laketest.Lake) {
	var got []row
	for text := range strings.FieldsSeq(l.Rows()) {
		values := strings.Split(text, "|")
		digits, fraction, _ := strings.Cut(values[0], ".")
		r.same("the fraction of "+text, strings.Trim(fraction, "0"), "")
		v, err := strconv.Atoi(digits)
		r.check(err)
		got = append(got, row{v, values[1], values[2]})
	}
	arrange := func(rows []row) []row {
		rows = slices.Clone(rows)
		slices.SortStableFunc(rows[min(r.ordered, len(rows)):], func(a, b row) int { return cmp.Compare(a.origin, b.origin) })
		return rows
	}
	r.same("the rows", arrange(got), arrange(r.rows))
	r.rows, r.ordered = got, len(got)
}

// compareHistory leaves out what has expired, since the docs do not say how soon that is pruned.
func (r *run) compareHistory(whose string, meta *loadmeta.LoadMetadata, pipeName string, retention time.Duration, history []outcome) {
	var got, want, gotRejects, wantRejects []string
	loads := map[string]bool{}
	for _, e := range laketest.Collect(r, meta.History(r.Context(), r.now.Add(-retention), time.Time{})) {
		if e.Pipe == pipeName {
			got = append(got, e.Time.UTC().Format(time.DateOnly)+" "+outcomeText(&e.Outcome))
			loads[e.LoadID] = loads[e.LoadID] || e.ErrorsSeen > 0
		}
	}
	for id, hasRejects := range loads {
		if hasRejects {
			for _, reject := range laketest.Collect(r, meta.Rejects(r.Context(), id)) {
				gotRejects = append(gotRejects, fmt.Sprintf("%s:%d", reject.File, reject.Line))
			}
		}
	}
	for _, o := range history {
		if r.isOlder(o.time, retention) {
			continue
		}
		want = append(want, o.time.Format(time.DateOnly)+" "+o.String())
		for _, line := range o.badLines {
			if !o.missing() && !slices.Contains(r.replayed, fileLine{o.number, line}) {
				wantRejects = append(wantRejects, fmt.Sprintf("%s:%d", o.path, line))
			}
		}
	}
	r.same(whose+" history", sorted(got), sorted(want))
	r.same(whose+" rejected rows", sorted(gotRejects), sorted(wantRejects))
}

func (r *run) compareQueue() {
	status, err := r.pipeOf(r.reader()).Status(r.Context())
	r.check(err)
	pending := len(slices.DeleteFunc(slices.Clone(r.pipe.queue), func(e entry) bool { return e.missing }))
	r.same("the counts of pending and missing files", []int64{status.Pending, status.Missing}, []int{pending, len(r.pipe.queue) - pending})
}

func (r *run) compareChannels(l *laketest.Lake) {
	const layout = "%s token=%q epoch=%d rows=%d rejected=%d replayed=%d"
	var got, want []string
	statuses, err := l.Channels(r.Context(), l.T)
	r.check(err)
	for _, s := range statuses {
		got = append(got, fmt.Sprintf(layout, s.Name, s.OffsetToken, s.Epoch, s.RowsLoaded, s.RowsRejected, s.Replayed))
	}
	for _, name := range slices.Sorted(maps.Keys(r.streams.channels)) {
		if c := r.channel(name); c != nil {
			want = append(want, fmt.Sprintf(layout, name, c.token, c.epoch, c.rows, c.rejected, c.replayed))
		}
	}
	r.same("the channels", got, want)

	got, want = nil, nil
	for _, reject := range laketest.Collect(r, l.LoadMetadata(l.T).StreamRejects(r.Context(), r.now.Add(-bulkRetention), time.Time{})) {
		got = append(got, streamReject{channel: reject.Channel, through: reject.Through, line: int(reject.Line)}.String())
	}
	for _, reject := range r.streams.rejects {
		if !r.isOlder(reject.time, bulkRetention) {
			want = append(want, reject.String())
		}
	}
	r.same("the rows rejected from channels", sorted(got), sorted(want))
}
