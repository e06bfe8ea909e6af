package wake

import (
	"math"
	"sync"
	"time"
)

// Never is the wait of a task that has nothing to do until it is woken.
const Never = time.Duration(math.MaxInt64)

// Task is a background loop that costs nothing while it waits: it has a goroutine
// only while its step runs. Steps never overlap.
type Task struct {
	step    func() (wait time.Duration)
	running sync.WaitGroup

	mu        sync.Mutex
	timer     *time.Timer // set while the task waits for a time
	isRunning bool
	isWoken   bool // since the running step began
	isStopped bool
}

// NewTask returns a task that is idle. Its step returns how long to wait before the next.
func NewTask(step func() (wait time.Duration)) *Task { return &Task{step: step} }

// Wake has a step begin as soon as it can. Wake does not block.
func (t *Task) Wake() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.wake()
}

// WakeIfIdle is Wake, unless a step is running or is planned.
func (t *Task) WakeIfIdle() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.isRunning && t.timer == nil {
		t.wake()
	}
}

func (t *Task) wake() {
	if t.isStopped {
		return
	}
	if t.isRunning {
		t.isWoken = true
		return
	}
	t.stopTimer()
	t.isRunning = true
	t.running.Go(t.run)
}

func (t *Task) run() {
	for again := true; again; {
		again = t.planNext(t.step())
	}
}

// planNext reports whether the next step is due now, and else lets the task wait.
func (t *Task) planNext(wait time.Duration) (isDue bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	isDue = t.isWoken || wait <= 0
	t.isWoken = false
	if isDue && !t.isStopped {
		return true
	}
	t.isRunning = false
	if wait != Never && !t.isStopped {
		t.timer = time.AfterFunc(wait, t.Wake)
	}
	return false
}

func (t *Task) stopTimer() {
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
}

// Stop waits for the running step, and lets no other begin.
func (t *Task) Stop() {
	t.mu.Lock()
	t.isStopped = true
	t.stopTimer()
	t.mu.Unlock()
	t.running.Wait()
}
