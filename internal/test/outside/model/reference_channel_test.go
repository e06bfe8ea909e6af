package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
)

// No sum of the days that pass is either, since the docs leave open what holds at their very end.
const (
	idleSpan      = 10*laketest.Day + time.Hour
	requestWindow = 3*laketest.Day + time.Hour
)

type streams struct {
	channels map[string]*channelState
	handles  [2]map[string]*handle // each node's latest, by name
	elastic  [2][]appendOnce       // what each node has buffered
	requests map[string]time.Time  // when each was committed
	rejects  []streamReject
}

type channelState struct {
	holder  *handle
	expires bool
	active  time.Time

	token                           string
	epoch, rows, rejected, replayed int64
}

type handle struct {
	ordered  bool
	position int // of its latest append, or else of the channel when it was opened
	pending  []pendingAppend
	// fenced says that the handle knows it has lost its channel.
	fenced bool
}

type pendingAppend struct {
	token    string
	rows     content
	replayed bool
}

type streamReject struct {
	channel, through string
	line             int
	time             time.Time
	origin           string
	isTooWide        bool
}

func (r streamReject) String() string {
	return fmt.Sprintf("%q through %s line %d", r.channel, r.through, r.line)
}

// channel returns nil if there is none, or it has expired.
func (m *reference) channel(name string) *channelState {
	if c := m.streams.channels[name]; c != nil && c.expires && m.isOlder(c.active, idleSpan) {
		delete(m.streams.channels, name)
	}
	return m.streams.channels[name]
}

// fence tells the handle in the same node. One in the other learns at its next commit.
func (m *reference) fence(on node, name string) {
	if h := m.streams.handles[on][name]; h != nil {
		h.fenced, h.pending = true, nil
	}
}

func (m *reference) open(s openChannel) *channelState {
	c := m.channel(s.Name)
	if c == nil {
		c = &channelState{}
		m.streams.channels[s.Name] = c
	}
	position, _ := strconv.Atoi(c.token)
	c.holder, c.expires, c.active = &handle{ordered: s.Ordered, position: position}, s.Expires, m.now
	c.epoch++
	m.streams.handles[s.On][s.Name] = c.holder
	return c
}

func (h *handle) append(rows content, again bool) (token string) {
	again = again && h.position > 0
	if !again {
		h.position++
	}
	if token = strconv.Itoa(h.position); !h.fenced {
		h.pending = append(h.pending, pendingAppend{token, rows, again && h.ordered})
	}
	return token
}

func (m *reference) stream(channel, through, origin string, rows content) (loaded, rejected int64) {
	good, badLines := m.parse(rows, row{origin: origin, day: "NULL"})
	m.rows = append(m.rows, good...)
	for _, line := range badLines {
		m.streams.rejects = append(m.streams.rejects, streamReject{channel, through, line, m.now, origin, rows.isTooWideAt(line)})
	}
	return int64(len(good)), int64(len(badLines))
}

// flush commits what a node has buffered, and reports whether a handle found itself fenced.
func (m *reference) flush(on node) (fenced bool) {
	s := &m.streams
	for _, name := range slices.Sorted(maps.Keys(s.handles[on])) {
		h, c := s.handles[on][name], m.channel(name)
		if len(h.pending) > 0 && (c == nil || c.holder != h) {
			m.fence(on, name)
			fenced = true
		}
		for _, a := range h.pending {
			if c.active = m.now; a.replayed {
				c.replayed++
				continue
			}
			loaded, rejected := m.stream(name, a.token, name, a.rows)
			c.token, c.rows, c.rejected = a.token, c.rows+loaded, c.rejected+rejected
		}
		h.pending = nil
	}
	for _, a := range s.elastic[on] {
		if committed, taken := s.requests[a.Request]; !taken || m.isOlder(committed, requestWindow) {
			s.requests[a.Request] = m.now
			m.stream("", a.Request, a.Request, a.Rows)
		}
	}
	s.elastic[on] = nil
	return fenced
}
