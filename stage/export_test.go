package stage

// WithPageSize shrinks the pages of one of this package's backends.
func WithPageSize(b Backend, size int) Backend {
	switch b := b.(type) {
	case *memory:
		b.pageSize = size
	case *local:
		b.pageSize = size
	case *fileSystem:
		b.pageSize = size
	}
	return b
}

// WhileStalled calls f while a subscription to a Local reads no notices.
func WhileStalled(sub Subscription, f func()) {
	n := sub.(*localWatch).inbox
	n.mu.Lock()
	defer n.mu.Unlock()
	f()
}

// MaxQueued is how many paths a subscription holds.
const MaxQueued = maxQueued

// SyncStep is how much a Local takes before it starts a sync beside the writing.
const SyncStep = syncStep

// FailEarlySync leaves a Local's writer as if such a sync had ended in err.
func FailEarlySync(w Writer, err error) {
	d := w.(*draftWriter).draft.(*localDraft)
	_ = d.awaitSync()
	d.syncing = make(chan error, 1)
	d.syncing <- err
}
