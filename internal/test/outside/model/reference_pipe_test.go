package model

import (
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

const refreshReach = 7 * laketest.Day

// source is how files come to a pipe, beside InsertFiles and Refresh.
type source string

const (
	byName     source = ""
	byWatching source = "watching"
	byEvents   source = "events"
)

type pipeSettings struct {
	Source                                     source
	OnError                                    pipe.OnError
	EveryVersion, DedupByContent, LoadExisting bool
	ReplaceRows                                bool
}

type pipeState struct {
	pipeSettings
	pausedAt time.Time
	queue    []entry
	history  []outcome
	// known has what a watching pipe has seen at each path, until listings have lacked it for 14 days.
	known map[string]knownFile

	// These outlast a Replace.
	events      []string // that are still to be received
	notified    []string
	undelivered []string // notifications, which wait for a drain
}

type entry struct {
	path             string
	queuedAt         time.Time
	requested, retry bool
	missing          bool // it has been recorded as that, and is still looked for
}

type knownFile struct {
	version     int
	read        []content
	lastLoad    outcome
	absentSince time.Time
}

// pipeLoads returns the loads that the pipe remembered at a time.
func (m *reference) pipeLoads(at time.Time) []outcome {
	loads := remembered(m.pipe.history, at.Add(-pipeRetention))
	for _, k := range m.pipe.known {
		loads = append(loads, k.lastLoad)
	}
	return slices.DeleteFunc(loads, func(o outcome) bool { return !o.loaded() })
}

// copyLoads returns the loads of bulk COPY that bind the pipe.
func (m *reference) copyLoads() []outcome {
	return slices.DeleteFunc(m.bulkLoads(), func(o outcome) bool { return o.byPipe })
}

func (m *reference) takeAttendance() {
	for path, k := range m.pipe.known {
		_, present := m.files[path]
		switch {
		case present:
			k.absentSince = time.Time{}
		case k.absentSince.IsZero():
			k.absentSince = m.now
		case m.now.Sub(k.absentSince) >= pipeRetention:
			delete(m.pipe.known, path)
			continue
		}
		m.pipe.known[path] = k
	}
}

func (m *reference) deliver() {
	m.pipe.notified = append(m.pipe.notified, m.pipe.undelivered...)
	m.pipe.undelivered = nil
}

func (m *reference) replacePipe(s pipeSettings) {
	m.replayable = slices.DeleteFunc(m.replayable, func(r replayable) bool { return r.load.byPipe })
	m.pipe = pipeState{pipeSettings: s, known: map[string]knownFile{}, events: m.pipe.events, notified: m.pipe.notified, undelivered: m.pipe.undelivered}
	for _, path := range slices.Sorted(maps.Keys(m.files)) {
		if watches := s.Source == byWatching; s.LoadExisting && !watches {
			m.enqueue(entry{path: path})
		} else if !s.LoadExisting && watches {
			m.pipe.known[path] = knownFile{version: m.files[path].version}
		}
	}
}

func (m *reference) enqueue(e entry) {
	p := &m.pipe
	e.queuedAt = m.now
	if i := slices.IndexFunc(p.queue, func(q entry) bool { return q.path == e.path }); i < 0 {
		p.queue = append(p.queue, e)
	} else {
		q := &p.queue[i]
		if q.missing {
			q.queuedAt = m.now
		}
		q.requested, q.retry, q.missing = q.requested || e.requested, q.retry || e.retry, false
	}
}

func (m *reference) collect() {
	p := &m.pipe
	switch p.Source {
	case byEvents:
		for _, path := range p.events {
			m.enqueue(entry{path: path})
		}
		p.events = nil
	case byWatching:
		m.takeAttendance()
		for _, path := range slices.Sorted(maps.Keys(m.files)) {
			if p.known[path].version != m.files[path].version {
				m.enqueue(entry{path: path})
			}
		}
	}
}

// skips is the table "Which files load", as of when the file was queued.
func (m *reference) skips(e entry) (reason loadmeta.Reason, dropped bool) {
	p, since := &m.pipe, e.queuedAt.Add(-pipeRetention)
	// A file whose very version only COPY knows is skipped unread, whatever the pipe knows of its bytes.
	isThisVersion := func(o outcome) bool { return o.path == e.path && o.file == m.files[e.path] }
	if !p.ReplaceRows && slices.ContainsFunc(m.copyLoads(), isThisVersion) && !slices.ContainsFunc(remembered(p.history, since), isThisVersion) {
		return loadmeta.AlreadyLoaded, false
	}
	m.recognize(p.history, since, e.path)
	var skippedBefore loadmeta.Reason
	copied := m.loadedBefore(m.copyLoads(), copyInto{}, e.path, m.files[e.path].content) != ""
	counted := remembered(p.history, since)
	if p.ReplaceRows { // only the latest load counts, and what came after it
		all := slices.Concat(counted, m.copyLoads())
		last := m.lastLoad(all, e.path)
		counted = slices.DeleteFunc(counted, func(o outcome) bool { return o.number < last.number })
		copied = copied && last.file.content == m.files[e.path].content && m.isOnlyCopy(last, all, since)
	}
	for _, o := range counted {
		sameName, sameBytes := o.path == e.path, o.file.content == m.files[e.path].content
		switch {
		case o.missing() || e.retry && !o.loaded():
		case sameName && sameBytes && (o.loaded() || wasRead(o) && !copied):
			return "", true
		case sameName && sameBytes && wasRead(o):
		case sameName && sameBytes:
			skippedBefore = o.reason
		case sameBytes && o.loaded() && p.DedupByContent:
			reason = loadmeta.SameContent
		case sameName && (len(o.rows) > 0 || o.status == loadmeta.Failed) && !p.EveryVersion && !p.DedupByContent && !p.ReplaceRows:
			reason = loadmeta.NameTaken
		}
	}
	// A skip is recorded once.
	if copied {
		return loadmeta.AlreadyLoaded, skippedBefore != ""
	}
	return reason, skippedBefore == loadmeta.SameContent || skippedBefore != "" && reason == loadmeta.NameTaken
}

func (m *reference) record(o outcome) {
	m.loads++
	o.number, o.byPipe = m.loads, true
	if k, isKnown := m.pipe.known[o.path]; isKnown && o.loaded() {
		k.lastLoad = o
		m.pipe.known[o.path] = k
	}
	m.rows, m.pipe.history = append(m.rows, o.rows...), append(m.pipe.history, o)
	m.noteRejects(o)
	if len(o.badLines) > 0 || o.reason == loadmeta.NameTaken {
		m.pipe.undelivered = append(m.pipe.undelivered, o.path)
	}
}

func latest(history []outcome, path string) (last outcome, found bool) {
	for _, o := range history {
		if o.path == path {
			last, found = o, true
		}
	}
	return last, found
}

// miss passes over a file that has an outcome and was then removed.
func (m *reference) miss(e entry) {
	last, found := latest(remembered(m.pipe.history, e.queuedAt.Add(-pipeRetention)), e.path)
	if !e.missing && (!found || e.retry || e.requested && last.missing()) {
		m.record(m.read(e.path, "", m.pipe.OnError))
		e.missing = true
	}
	if e.missing && e.requested && m.now.Sub(e.queuedAt) < pipeRetention {
		m.pipe.queue = append(m.pipe.queue, e)
	}
}

func (m *reference) drain() (running bool) {
	defer m.deliver()
	p := &m.pipe
	if m.collect(); !p.pausedAt.IsZero() {
		return false
	}
	queue := p.queue
	p.queue = nil
	for _, e := range queue {
		f, exists := m.files[e.path]
		if !exists {
			m.miss(e)
			continue
		}
		if p.Source == byWatching {
			was := p.known[e.path]
			p.known[e.path] = knownFile{version: f.version, read: append(was.read, f.content), lastLoad: was.lastLoad}
			if p.ReplaceRows && len(was.read) > 0 {
				was.read = was.read[len(was.read)-1:] // the rows of the others are gone
			}
			if !e.requested && slices.Contains(was.read, f.content) {
				continue
			}
		}
		switch reason, dropped := m.skips(e); {
		case dropped:
		case reason != "":
			m.record(m.skip(e.path, reason))
		case p.ReplaceRows:
			m.replaceRows(m.read(e.path, "", p.OnError))
		default:
			old, _ := m.grownFrom(slices.Concat(m.pipeLoads(e.queuedAt), m.copyLoads()), e.path)
			m.record(m.read(e.path, old.file.content, p.OnError))
		}
	}
	return true
}

func (m *reference) refresh() (queued []string) {
	for _, path := range slices.Sorted(maps.Keys(m.files)) {
		f, known := m.files[path], m.pipe.known[path]
		if m.isOlder(f.modified, refreshReach) {
			continue
		}
		m.recognize(m.bulk.history, m.now.Add(-bulkRetention), path)
		reason, dropped := m.skips(entry{path: path, queuedAt: m.now})
		inBulk := m.loadedBefore(m.copyLoads(), copyInto{DedupByContent: m.pipe.DedupByContent}, path, f.content) != ""
		inBulk = inBulk && !m.pipe.ReplaceRows // for which skips has judged COPY's loads
		if reason == "" && !dropped && !inBulk && (known.version != f.version || known.read == nil) {
			m.enqueue(entry{path: path})
			queued = append(queued, path)
		}
	}
	return queued
}

// hasFailed goes by those outcomes, and passes over the skips among them.
func hasFailed(history []outcome, path string) bool {
	last, _ := latest(slices.DeleteFunc(slices.Clone(history), func(o outcome) bool { return o.status == loadmeta.Skipped }), path)
	return last.status == loadmeta.Failed
}
