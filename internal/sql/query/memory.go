package query

import (
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/sql/syntax"
)

// unchargedBytes is what an operator holds for free, as a scan holds its batch.
// So a small result that is left open keeps no load waiting.
const unchargedBytes = 4 << 20

// holding is the memory of an operator that keeps rows. It never waits for the
// budget, since its reader may be the load or unload that has the rest.
type holding struct {
	budget   *budget.Budget
	share    *budget.Share
	operator string
	bytes    int // in use
	charged  int
}

func (e Env) hold(operator string) *holding {
	return &holding{budget: e.Budget, share: e.Budget.Account(), operator: operator}
}

// settle charges what is in use. Loads spread into whatever is free, so an
// eighth of the budget is granted whatever they have taken.
func (h *holding) settle() error {
	due := max(h.bytes-unchargedBytes, 0)
	if more := due - h.charged; more <= 0 || due <= h.budget.Limit()/8 {
		h.share.Take(more)
	} else if !h.share.TryTake(more) {
		return syntax.Place{}.Errorf(syntax.CodeUnsupported, "%s needs more than is free of the memory limit of %d MiB; raise MemoryLimit, "+
			"select less, or see docs/querying.md on how to do such work in another engine", h.operator, h.budget.Limit()>>20)
	}
	h.charged = due
	return nil
}

func (h *holding) release() { h.share.Give(h.charged) }

// entryBytes is about what a map needs for an entry, beside its key's text.
const entryBytes = 64

type keySet map[string]struct{}

// add reports whether the key is new.
func (s keySet) add(key []byte, held *holding) bool {
	if _, seen := s[string(key)]; seen {
		return false
	}
	s[string(key)] = struct{}{}
	held.bytes += len(key) + entryBytes
	return true
}
