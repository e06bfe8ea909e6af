package budget

import "context"

// jobKey names the budget, since a context may reach the calls of another DB.
type jobKey struct{ budget *Budget }

// WithJob returns a context that has a job for Join, Pause and Resume. It keeps the job of ctx, if there is one.
func (b *Budget) WithJob(ctx context.Context) context.Context {
	return context.WithValue(ctx, jobKey{b}, b.jobOf(ctx))
}

// jobOf returns a new job if the context has none.
func (b *Budget) jobOf(ctx context.Context) *job {
	if j, ok := ctx.Value(jobKey{b}).(*job); ok {
		return j
	}
	return &job{}
}

// Join is Reserve within the context's job. Only the job's first share may ask for
// more than zero bytes, since a job that holds memory must not wait for a reservation.
func (b *Budget) Join(ctx context.Context, n int) (*Share, error) {
	return b.reserve(ctx, b.jobOf(ctx), n)
}

// Pause says that the context's job waits for the user's code, which may itself be waiting for memory.
func (b *Budget) Pause(ctx context.Context) {
	j := b.jobOf(ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	j.isPaused = true
	if b.overdrawer == j && j.hasPausedTooLong() {
		b.overdrawer = nil
		b.serveWaiting()
	}
}

// Resume ends a pause.
func (b *Budget) Resume(ctx context.Context) {
	j := b.jobOf(ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	j.isPaused = false
}

func (j *job) hasPausedTooLong() bool { return j.isPaused && j.pausedChecks >= stallChecks }
