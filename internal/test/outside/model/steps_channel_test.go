package model

import (
	"strings"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
)

// never is a lag that leaves every commit to a flush.
const never = 9 * laketest.Day

func (c content) asRows(origin string) channel.Rows {
	var rows []map[string]any
	for v := range strings.FieldsSeq(string(c)) {
		rows = append(rows, map[string]any{"v": v, "origin": origin})
	}
	return channel.Maps(rows...)
}

func (r *run) forgetHandles(on node) {
	r.named[on], r.elastic[on], r.streams.handles[on] = map[string]*channel.Channel{}, nil, map[string]*handle{}
}

type openChannel struct {
	On               node
	Name             string
	Ordered, Expires bool
}

func (s openChannel) play(r *run) {
	l, options := r.nodes[s.On], channel.Options{MaxLag: never}
	if s.Ordered {
		options.Order = channel.Integers
	}
	if s.Expires {
		options.ExpireAfter = idleSpan
	}
	opened, err := l.OpenChannel(r.Context(), l.T, s.Name, options)
	r.check(err)
	r.same("the token to resume after", opened.OffsetToken(), r.open(s).token)
	if older := r.named[s.On][s.Name]; older != nil {
		r.wantError(older.Append(r.Context(), "1000", content("9").asRows(s.Name)), channel.ErrFenced)
	}
	r.named[s.On][s.Name] = opened
}

// appendRows goes through the node's latest handle, however stale, or else opens one.
type appendRows struct {
	On    node
	Name  string
	Rows  content
	Again bool // with the token of the append before
}

func (s appendRows) play(r *run) {
	if r.named[s.On][s.Name] == nil {
		openChannel{On: s.On, Name: s.Name}.play(r)
	}
	h := r.streams.handles[s.On][s.Name]
	err := r.named[s.On][s.Name].Append(r.Context(), h.append(s.Rows, s.Again), s.Rows.asRows(s.Name))
	r.wantError(err, errorIf(h.fenced, channel.ErrFenced))
}

type appendOnce struct {
	On      node
	Request string
	Rows    content
}

func (s appendOnce) play(r *run) {
	if l := r.nodes[s.On]; r.elastic[s.On] == nil {
		var err error
		r.elastic[s.On], err = l.OpenElastic(r.Context(), l.T, channel.ElasticOptions{MaxLag: never, RequestWindow: requestWindow})
		r.check(err)
	}
	r.check(laketest.Err(r.elastic[s.On].AppendOnce(r.Context(), s.Request, s.Rows.asRows(s.Request))))
	r.streams.elastic[s.On] = append(r.streams.elastic[s.On], s)
}

type flush struct{ On node }

func (s flush) play(r *run) {
	discarded := r.flush(s.On)
	r.wantError(r.nodes[s.On].Flush(r.Context()), errorIf(discarded, channel.ErrFenced))
	if discarded {
		r.met["channel: fenced at its commit"]++
	}
	for name, h := range r.streams.handles[s.On] {
		r.wantError(laketest.Err(r.named[s.On][name].Flush(r.Context())), errorIf(h.fenced, channel.ErrFenced))
	}
}

type resetChannel struct {
	On   node
	Name string
}

func (s resetChannel) play(r *run) {
	l, c := r.nodes[s.On], r.channel(s.Name)
	if r.wantError(l.ResetChannel(r.Context(), l.T, s.Name, "1"), errorIf(c == nil, penstock.ErrNotFound)); c != nil {
		c.holder, c.token = nil, "1"
		r.fence(s.On, s.Name)
	}
}

type dropChannel struct {
	On   node
	Name string
}

func (s dropChannel) play(r *run) {
	l, c := r.nodes[s.On], r.channel(s.Name)
	if r.wantError(l.DropChannel(r.Context(), l.T, s.Name), errorIf(c == nil, penstock.ErrNotFound)); c != nil {
		delete(r.streams.channels, s.Name)
		r.fence(s.On, s.Name)
	}
}
