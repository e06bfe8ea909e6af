package model

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

type bulkLedger struct {
	history   []outcome
	firstLoad time.Time
}

// plan is what a COPY would do now.
type plan struct {
	files []outcome
	fails bool
}

func wasRead(o outcome) bool { return o.status != loadmeta.Skipped && !o.missing() }

func (m *reference) selected(c copyInto) []string {
	if c.Files != nil {
		return c.Files
	}
	pattern := regexp.MustCompile("^(" + c.Pattern + ")$")
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.files)), func(path string) bool { return c.Pattern != "" && !pattern.MatchString(path) })
}

// loadedBefore returns why the table's own history rules out those bytes at that path, if it does.
func (m *reference) loadedBefore(c copyInto, path string, bytes content) (reason loadmeta.Reason) {
	for _, o := range remembered(m.bulk.history, m.now.Add(-bulkRetention)) {
		switch {
		case c.Force || !o.loaded() || o.file.content != bytes:
		case o.path == path:
			return loadmeta.AlreadyLoaded
		case c.DedupByContent:
			reason = loadmeta.SameContent
		}
	}
	return reason
}

func (m *reference) isUncertain(f file) bool {
	return !m.bulk.firstLoad.IsZero() && m.isOlder(m.bulk.firstLoad, bulkRetention) && m.isOlder(f.modified, bulkRetention)
}

func (m *reference) plan(c copyInto) (p plan) {
	var missing []outcome
	var size int64
	for _, path := range m.selected(c) {
		f, exists := m.files[path]
		twin := slices.IndexFunc(p.files, func(o outcome) bool { return c.DedupByContent && wasRead(o) && o.file.content == f.content })
		if !c.Force {
			m.recognize(m.bulk.history, m.now.Add(-bulkRetention), path)
		}
		reason := m.loadedBefore(c, path, f.content)
		switch {
		case !exists:
			missing = append(missing, m.read(path, c.OnError))
			continue
		case reason != "":
		case m.isUncertain(f) && !c.Force && !c.LoadUncertainFiles:
			reason = loadmeta.Uncertain
		case c.SizeLimit > 0 && size > c.SizeLimit:
			reason = loadmeta.OverSizeLimit
		case twin >= 0 && p.files[twin].loaded():
			reason = loadmeta.SameContent
		case twin >= 0:
			reason = loadmeta.TwinNotLoaded
		default:
			p.files, size = append(p.files, m.read(path, c.OnError)), size+int64(len(f.content))
			continue
		}
		p.files = append(p.files, m.skip(path, reason))
	}
	p.files = append(p.files, missing...)
	reloads := c.DeleteWhere != "" && slices.ContainsFunc(p.files, wasRead)
	p.fails = slices.ContainsFunc(p.files, func(o outcome) bool {
		return c.OnError == pipe.Abort && len(o.badLines) > 0 || reloads && !o.loaded()
	})
	return p
}

// doubles reports whether an earlier plan would load what has been loaded since.
func (m *reference) doubles(c copyInto, p plan) bool {
	return !p.fails && slices.ContainsFunc(p.files, func(o outcome) bool { return o.loaded() && m.loadedBefore(c, o.path, o.file.content) != "" })
}

func (m *reference) commit(c copyInto, p plan) (deleted int64) {
	if p.fails || !slices.ContainsFunc(p.files, wasRead) {
		return 0
	}
	deleted = m.delete(c.DeleteWhere)
	for _, o := range p.files {
		if o.time = m.now; wasRead(o) {
			m.rows, m.bulk.history = append(m.rows, o.rows...), append(m.bulk.history, o)
		}
		if o.loaded() && m.bulk.firstLoad.IsZero() {
			m.bulk.firstLoad = m.now
		}
		if c.Purge && o.loaded() && m.files[o.path] == o.file {
			delete(m.files, o.path)
		}
	}
	m.ordered = len(m.rows)
	return deleted
}
