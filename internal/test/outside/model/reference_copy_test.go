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
	history []outcome
	// listed has the loads of the files that COPY has listed since, as of then.
	listed    []outcome
	firstLoad time.Time
}

// plan is what a COPY would do now.
type plan struct {
	files []outcome
	fails bool
	after int // the number of the latest outcome before it
}

func wasRead(o outcome) bool { return o.status != loadmeta.Skipped && !o.missing() }

func (m *reference) selected(c copyInto) []string {
	if c.Files != nil {
		return c.Files
	}
	pattern := regexp.MustCompile("^(" + c.Pattern + ")$")
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.files)), func(path string) bool { return c.Pattern != "" && !pattern.MatchString(path) })
}

// bulkLoads returns the loads that the table remembers.
func (m *reference) bulkLoads() []outcome {
	all := remembered(slices.Concat(m.bulk.history, m.bulk.listed), m.now.Add(-bulkRetention))
	return slices.DeleteFunc(all, func(o outcome) bool { return !o.loaded() })
}

// tableLoads returns the loads into the table that it or the pipe remembers.
func (m *reference) tableLoads() []outcome {
	ofPipe := slices.DeleteFunc(m.pipeLoads(m.now), func(o outcome) bool { return o.cleared })
	return slices.Concat(m.bulkLoads(), ofPipe)
}

// loadedBefore returns why some loads rule out those bytes at that path, if they do.
func (m *reference) loadedBefore(loads []outcome, c copyInto, path string, bytes content) loadmeta.Reason {
	sameBytes := func(o outcome) bool { return o.loaded() && o.file.content == bytes }
	switch {
	case c.Force:
		return ""
	case slices.ContainsFunc(loads, func(o outcome) bool { return sameBytes(o) && o.path == path }):
		return loadmeta.AlreadyLoaded
	case c.DedupByContent && slices.ContainsFunc(remembered(m.bulk.history, m.now.Add(-bulkRetention)), sameBytes):
		return loadmeta.SameContent
	default:
		return ""
	}
}

// renew has the table remember the load of a file that COPY lists, or of its start.
func (m *reference) renew(path string) {
	loads := m.tableLoads()
	load, found := m.grownFrom(loads, path)
	if i := slices.IndexFunc(loads, func(o outcome) bool { return o.path == path && o.file.content == m.files[path].content }); i >= 0 {
		load, found = loads[i], true
	}
	if !found {
		return
	}
	same := func(o outcome) bool { return o.path == path && o.file.content == load.file.content }
	if len(remembered(slices.DeleteFunc(m.bulkLoads(), func(o outcome) bool { return !same(o) }), m.now)) == 0 {
		load.file.modified = m.now
		m.bulk.listed = append(slices.DeleteFunc(m.bulk.listed, same), load)
	}
}

func (m *reference) isUncertain(f file) bool {
	return !m.bulk.firstLoad.IsZero() && m.isOlder(m.bulk.firstLoad, bulkRetention) && m.isOlder(f.modified, bulkRetention)
}

func (m *reference) plan(c copyInto) (p plan) {
	p.after = m.loads
	var missing []outcome
	var size int64
	for _, path := range m.selected(c) {
		f, exists := m.files[path]
		twin := slices.IndexFunc(p.files, func(o outcome) bool { return c.DedupByContent && wasRead(o) && o.file.content == f.content })
		var old outcome
		var grown bool
		if !c.Force && exists {
			m.recognize(m.bulk.history, m.now.Add(-bulkRetention), path)
			m.renew(path)
			old, grown = m.grownFrom(m.tableLoads(), path)
		}
		if c.DeleteWhere != "" {
			old = outcome{}
		}
		reason := m.loadedBefore(m.tableLoads(), c, path, f.content)
		switch {
		case !exists:
			missing = append(missing, m.read(path, "", c.OnError))
			continue
		case reason != "":
		case m.isUncertain(f) && !grown && !c.Force && !c.LoadUncertainFiles:
			reason = loadmeta.Uncertain
		case c.SizeLimit > 0 && size > c.SizeLimit:
			reason = loadmeta.OverSizeLimit
		case twin >= 0 && p.files[twin].loaded():
			reason = loadmeta.SameContent
		case twin >= 0:
			reason = loadmeta.TwinNotLoaded
		default:
			p.files, size = append(p.files, m.read(path, old.file.content, c.OnError)), size+int64(len(f.content))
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

// doubles reports whether an earlier plan would load a file, or any version of it, that has been loaded since.
func (m *reference) doubles(c copyInto, p plan) bool {
	since := slices.DeleteFunc(m.tableLoads(), func(o outcome) bool { return o.number <= p.after })
	return !p.fails && !c.Force && slices.ContainsFunc(p.files, func(o outcome) bool {
		samePath := slices.ContainsFunc(since, func(other outcome) bool { return other.path == o.path })
		return o.loaded() && (samePath || m.loadedBefore(nil, c, o.path, o.file.content) != "")
	})
}

func (m *reference) commit(c copyInto, p plan) (deleted int64) {
	if p.fails || !slices.ContainsFunc(p.files, wasRead) {
		return 0
	}
	deleted = m.delete(c.DeleteWhere)
	for _, o := range p.files {
		m.loads++
		o.time, o.number = m.now, m.loads
		if wasRead(o) {
			m.rows, m.bulk.history = append(m.rows, o.rows...), append(m.bulk.history, o)
			m.noteRejects(o)
		}
		if o.loaded() && m.bulk.firstLoad.IsZero() {
			m.bulk.firstLoad = m.now
		}
		if c.Purge && o.loaded() && m.files[o.path] == o.file {
			m.purge(o)
		}
	}
	m.ordered = len(m.rows)
	return deleted
}

// purge deletes a loaded file, after which no file counts as having grown from it.
func (m *reference) purge(loaded outcome) {
	delete(m.files, loaded.path)
	same := func(o outcome) bool { return o.path == loaded.path && o.file.content == loaded.file.content }
	for i, o := range m.bulk.history {
		m.bulk.history[i].purged = o.purged || same(o)
	}
	m.bulk.listed = slices.DeleteFunc(m.bulk.listed, same)
}
