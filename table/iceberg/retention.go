package iceberg

import (
	"slices"
	"time"
)

// The processes that publish one table may differ in Retention and MaxSnapshots. Each
// snapshot therefore stores the most that any of them has asked for it, and expires by
// that alone, whichever process finds it due.

// markPublished dates the version's snapshots from now. However long they were pending,
// readers have had the snapshot before them until this moment.
func (s *state) markPublished(now time.Time) {
	s.Phase = published
	for i := range s.Snapshots {
		if s.Snapshots[i].Version == s.Version {
			s.Snapshots[i].At = now
		}
	}
}

// extendRetention keeps each snapshot for at least as long as the publisher asks, and
// reports whether that changed any.
func (s *state) extendRetention(p Publisher) (extended bool) {
	for i := range s.Snapshots {
		kept := &s.Snapshots[i]
		if kept.Retention < p.Retention || kept.MaxVersions < p.MaxSnapshots {
			kept.Retention = max(kept.Retention, p.Retention)
			kept.MaxVersions = max(kept.MaxVersions, p.MaxSnapshots)
			extended = true
		}
	}
	return extended
}

// expired counts the oldest snapshots that need not be kept. The snapshots of one version
// count as one, so that no append expires in the version that first shows it.
func (s *state) expired(now time.Time) (n int) {
	newerVersions := 0
	for i := 1; i < len(s.Snapshots); i++ {
		if s.Snapshots[i].Version != s.Snapshots[i-1].Version {
			newerVersions++
		}
	}
	for ; n+1 < len(s.Snapshots); n++ {
		oldest, next := s.Snapshots[n], s.Snapshots[n+1]
		isRetained := newerVersions < oldest.MaxVersions && now.Sub(next.At) < oldest.Retention
		if isRetained && oldest.Seq >= s.forgetBefore {
			break
		}
		if next.Version != oldest.Version {
			newerVersions--
		}
	}
	return n
}

func (s *state) expire(now time.Time) {
	s.Snapshots = s.Snapshots[s.expired(now):]
	s.Retired = slices.DeleteFunc(s.Retired, func(r retired) bool { return r.Before <= s.Snapshots[0].Sequence })
}

// mayQuoteForgottenFiles reports whether an erasure can be rid of some bounds only by starting afresh.
func (s *state) mayQuoteForgottenFiles() bool {
	return s.forgetBefore > 0 && slices.ContainsFunc(s.Manifests, func(m manifest) bool { return !m.IsBare })
}
