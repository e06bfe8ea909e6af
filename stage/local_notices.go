package stage

import (
	"io/fs"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// maxNotices is how many notices wait to be handled before they overflow.
const maxNotices = 1 << 17

// inbox holds the notices that a notifier has for one watch.
type inbox struct {
	rootName string
	root     fs.FileInfo
	wants    func(name string) bool
	wake     func()

	mu          sync.Mutex
	waiting     []fsnotify.Event
	rootInDoubt bool
	err         error
}

func (in *inbox) keep(e fsnotify.Event) {
	if !in.wants(e.Name) {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.waiting) < maxNotices {
		in.waiting = append(in.waiting, e)
	} else {
		in.err = fsnotify.ErrEventOverflow
	}
	in.wake()
}

func (in *inbox) fail(err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.err = err
	in.wake()
}

func (in *inbox) doubtRoot() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.rootInDoubt = true
	in.wake()
}

// take returns the notices so far. After an error they have gaps.
func (in *inbox) take() (notices []fsnotify.Event, rootInDoubt bool, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	notices, rootInDoubt = in.waiting, in.rootInDoubt
	in.waiting, in.rootInDoubt = nil, false
	return notices, rootInDoubt, in.err
}

// wasRenamed says whether a Create is known to come of a rename. The old name
// is the event's one unexported field, so only a comparison shows it.
func wasRenamed(e fsnotify.Event) bool { return e != fsnotify.Event{Name: e.Name, Op: e.Op} }
