package pipe

import (
	"sync"
	"time"

	"github.com/penstock/penstock/stage"
)

// sourceStats is what this process has seen of an event source or a watcher, for a pipe's status.
type sourceStats struct {
	mu         sync.Mutex
	pulledAt   time.Time // the latest delivery, even an empty one
	receivedAt time.Time // the latest delivery with a message
	backlog    int
	unreadable int64
	err        error // of the latest attempt
	failedAt   time.Time
}

func (s *sourceStats) noteDelivery(now time.Time, d stage.Delivery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = nil
	s.pulledAt = now
	s.backlog = d.Backlog
	s.unreadable += int64(len(d.Unreadable))
	if messages := len(d.Events) + len(d.Unreadable) + d.Ignored; messages > 0 {
		s.receivedAt = now
	}
}

func (s *sourceStats) noteFailure(now time.Time, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = err
	s.failedAt = now
}

func (s *sourceStats) addTo(status *Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status.EventBacklog = s.backlog
	status.LastPulledTime = s.pulledAt
	status.LastReceivedTime = s.receivedAt
	status.Unreadable = s.unreadable
	if s.err != nil {
		status.EventError = s.err.Error()
		status.EventErrorTime = s.failedAt
	}
}
