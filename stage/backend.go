package stage

import (
	"context"
	"errors"
	"io"
	"time"
)

// Backend is the storage under a [Stage]: a flat set of files, named by paths
// with "/" between their parts. Its methods are safe for concurrent use, and
// classify their errors with this package's Err values. Package stagetest
// checks an implementation.
type Backend interface {
	// List returns one page of the files whose path starts with prefix, in
	// byte order of their paths. The first call passes an empty token, and
	// each later one the next token of the call before, until that is empty.
	// Storage that cannot be read is an error, never an empty page.
	List(ctx context.Context, prefix, token string) (page []File, next string, err error)

	// Stat describes the current version of a file.
	Stat(ctx context.Context, path string) (File, error)

	// Open reads one version of a file, as List, Stat or Commit described it.
	// The context covers the reads too.
	Open(ctx context.Context, file File) (Reader, error)

	// Create starts a new version of a file, which nobody sees until it is
	// committed. The context covers the writes and the commit too.
	Create(ctx context.Context, path string, mode CreateMode) (Writer, error)

	// Delete removes a file, durably, if it is still at that version, and else
	// returns ErrChanged. An empty version stands for any.
	Delete(ctx context.Context, path, version string) error
}

// File describes one version of a staged file.
type File struct {
	Path     string // relative to the stage
	Size     int64
	Modified time.Time

	// Version is opaque and never empty. It changes whenever the content does,
	// unless Weak is set.
	Version string
	// Weak says that the content could still change under the same Version, as
	// that of a local file can within one tick of the file system's clock.
	// Loads then go by a digest of the content.
	Weak bool
	// InPlace says that the last thing done to the file may have been a write
	// under its final name, so that its writer may not have finished.
	InPlace bool
	// Target is the file's path with no symbolic link in it, if Path has one.
	// Loads take all the paths of one file for the same file.
	Target string
}

// Reader reads ranges of one version of a file, from any number of goroutines.
// Once that version is gone, ReadAt returns either its bytes still, or
// [ErrChanged] or [ErrNotFound]: never the bytes of another.
type Reader interface {
	io.ReaderAt
	io.Closer
}

// Writer streams a new version of a file. Either Commit or Abort ends it.
type Writer interface {
	io.Writer
	// Commit makes the file durable, and visible all at once.
	Commit() (File, error)
	// Abort discards what was written. After Commit it does nothing, so it can
	// be deferred.
	Abort() error
}

// CreateMode says what happens when a file is created at a path that is taken.
type CreateMode int

const (
	// Overwrite replaces the file.
	Overwrite CreateMode = iota
	// IfAbsent fails with [ErrExists], in Create or in Commit. Of several
	// writers that race for a path, exactly one wins.
	IfAbsent
)

// Opener makes the backends of one URL scheme.
type Opener interface {
	// Scheme is the lower-case part of the URL before "://".
	Scheme() string
	// Open returns the backend whose root is the URL. It should make no request.
	Open(ctx context.Context, url string, access Access) (Backend, error)
}

// The classes of storage error. Test for them with [errors.Is].
var (
	// ErrNotFound means that there is no such file.
	ErrNotFound = errors.New("file not found")
	// ErrExists means that a file created with [IfAbsent] is there already.
	ErrExists = errors.New("file already exists")
	// ErrChanged means that the file is no longer at the version asked for.
	ErrChanged = errors.New("file has changed")
	// ErrDenied means that the storage refused access, or is read-only.
	ErrDenied = errors.New("access denied")
	// ErrTransient means that the same call may succeed later.
	ErrTransient = errors.New("storage is unavailable for now")
	// ErrInvalidPath means that the path leaves the stage's root, or is one
	// that the storage cannot hold.
	ErrInvalidPath = errors.New("invalid path")
)
