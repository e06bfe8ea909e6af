package model

import (
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table"
)

type widen struct{ On node }

func (s widen) play(r *run) {
	r.widenings = min(r.widenings+1, len(widths)-1)
	r.check(r.nodes[s.On].T.WidenColumn(r.Context(), "v", format.Type(widths[r.widenings])))
	r.met["widened to "+widths[r.widenings]]++
}

type replay struct{ On node }

func (s replay) play(r *run) {
	if r.mayHaveBeenPruned() {
		return
	}
	l := r.nodes[s.On]
	result, err := l.Replay(r.Context(), l.T)
	r.check(err)
	r.same("the count of replayed rows", result.RowsLoaded, r.replay())
	r.met["replayed rows"] += int(result.RowsLoaded)
}

// expireAfter takes effect at each later compaction.
type expireAfter struct {
	On   node
	Days int
}

func (s expireAfter) play(r *run) {
	r.expireAfter = time.Duration(s.Days) * laketest.Day
	r.check(r.nodes[s.On].T.SetOptions(r.Context(), table.Options{ExpireBy: "day", ExpireAfter: r.expireAfter}))
}

type reload struct {
	On   node
	Path string
}

func (s reload) play(r *run) {
	_, err := r.pipeOf(r.nodes[s.On]).Reload(r.Context(), s.Path)
	o := r.read(s.Path, "", r.pipe.OnError)
	loads := o.loaded() && r.pipe.pausedAt.IsZero()
	r.same("whether the file was reloaded", err == nil, loads)
	if !loads {
		return
	}
	if r.pipe.Source == byWatching {
		was := r.pipe.known[s.Path]
		r.pipe.known[s.Path] = knownFile{version: o.file.version, read: append(was.read, o.file.content)}
	}
	r.replaceRows(o)
	r.met["reloaded"]++
}
