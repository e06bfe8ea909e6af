package wake_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock/internal/wake"
)

func wantSteps(t *testing.T, steps *atomic.Int64, want int64) {
	t.Helper()
	synctest.Wait()
	if got := steps.Load(); got != want {
		t.Errorf("got %d steps, want %d", got, want)
	}
}

func TestWakesDuringAStepGiveOneMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var steps atomic.Int64
		proceed := make(chan struct{})
		task := wake.NewTask(func() time.Duration {
			steps.Add(1)
			<-proceed
			return wake.Never
		})
		defer task.Stop()
		var changed wake.Signal
		cancel := changed.Subscribe(task)
		for range 3 {
			changed.Fire()
			wantSteps(t, &steps, 1)
		}
		close(proceed)
		wantSteps(t, &steps, 2)
		cancel()
		changed.Fire()
		wantSteps(t, &steps, 2)
	})
}

func TestATaskKeepsItsPlanUntilItIsWokenOrStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var steps atomic.Int64
		task := wake.NewTask(func() time.Duration {
			steps.Add(1)
			return time.Second
		})
		for range 2 {
			task.WakeIfIdle()
			wantSteps(t, &steps, 1)
		}
		time.Sleep(time.Second)
		wantSteps(t, &steps, 2)
		task.Wake()
		wantSteps(t, &steps, 3)
		task.Stop()
		task.Wake()
		time.Sleep(time.Minute)
		wantSteps(t, &steps, 3)
	})
}
