package wake

import (
	"context"
	"time"
)

// Turns limits how many jobs use the processor at once. A job that is slow has most likely
// stopped using a core to wait for storage or a user's function, so its turn ends early.
type Turns struct {
	free    chan *Turn
	longest time.Duration
}

// Turn is one job's turn. It is used again and again, so that to take it allocates nothing.
type Turn struct {
	turns  *Turns
	expiry *time.Timer // puts a new turn in this turn's place
}

// NewTurns returns n turns, of which each lasts for the longest time at most.
func NewTurns(n int, longest time.Duration) *Turns {
	t := &Turns{free: make(chan *Turn, n), longest: longest}
	for range n {
		t.addTurn()
	}
	return t
}

func (t *Turns) addTurn() { t.free <- &Turn{turns: t} }

// Take waits for a turn, which must be ended once.
func (t *Turns) Take(ctx context.Context) (*Turn, error) {
	select {
	case turn := <-t.free:
		turn.begin()
		return turn, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (t *Turn) begin() {
	if t.expiry == nil {
		t.expiry = time.AfterFunc(t.turns.longest, t.turns.addTurn)
		return
	}
	t.expiry.Reset(t.turns.longest)
}

// End gives the turn to the next job, unless it has expired.
func (t *Turn) End() {
	if t.expiry.Stop() {
		t.turns.free <- t
	}
}
