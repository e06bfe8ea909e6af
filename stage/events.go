package stage

import (
	"context"
	"io"
)

// Event says that a file was created or changed. Events may be repeated, late
// or out of order, and the file may be gone by the time one is handled.
type Event struct {
	_ struct{} // literals must name their fields, so that there can be more
	// Path is the file's URL, as its stage's URL followed by its path, and with
	// "s3" for any of S3's schemes. From a [Watcher] it is the path alone.
	Path string
	// Complete says that the file appeared all at once, as one that is renamed
	// into place does, so that it need not settle even if it looks [File.InPlace].
	Complete bool
	// Guess says that the path is one of several readings of a message, so that
	// it is no fault if there is no such file.
	Guess bool
	// Folder says that the path, which ends in "/", is that of a folder which was
	// renamed into place. The event stands for every file in it.
	Folder bool
}

// EventSource announces files, as a cloud queue does. One source may feed many
// pipes. A DB makes one call of Receive at a time.
type EventSource interface {
	// Receive returns the next events. If there are none, it returns an empty
	// Delivery: at once, or if wait is set after as long a wait as it likes.
	Receive(ctx context.Context, wait bool) (Delivery, error)
}

// Delivery is what one Receive gives.
type Delivery struct {
	Events []Event
	// Ack is called once the events' files are durably queued. A source should
	// deliver again what is not acknowledged. It may be nil.
	Ack func(context.Context) error
	// Lost says that other events were dropped, so that only a listing can find
	// their files.
	Lost bool
	// Unreadable has the fault of each message that could not be understood. They
	// are counted and logged, and Ack covers them.
	Unreadable []error
	// Ignored counts the messages that announce no file, such as a deletion's.
	Ignored int
	// Backlog is roughly how many more messages are waiting, if that is known.
	Backlog int
}

// Watcher is a [Backend] that can announce its own files while the program runs.
type Watcher interface {
	// Watch announces every file with that prefix that is created or changed
	// after it returns. It returns [errors.ErrUnsupported] if this backend
	// cannot after all.
	Watch(ctx context.Context, prefix string) (Subscription, error)
}

// Subscription is the events of one Watch. After an error it is of no more
// use. Close waits for its goroutines.
type Subscription interface {
	EventSource
	io.Closer
}
