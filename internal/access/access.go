// Package access turns the name or URL of a stage into storage that can be used.
// It finds the stage's definition, adds the credentials that this process has for
// it, applies the rules of its integration, and guards the paths that are out of reach.
package access

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/localfile"
	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/stage"
)

// Config is what a [Manager] needs from the lake.
type Config struct {
	Catalog     *catalog.Catalog
	Backends    *Backends
	Credentials map[string]stage.Credentials // by the name of a stage or an integration
	Now         func() time.Time
	Logger      *slog.Logger
	ReadOnly    bool // no stage's files may be written or deleted

	// LakeFolders are the canonical URLs of the lake's storage and of its catalog's folder.
	LakeFolders []string
	// ReservedFolders are the folders in those where no stage may be.
	ReservedFolders []string
	// OpenInternal opens the storage of the internal stage with that id.
	OpenInternal func(ctx context.Context, id string) (stage.Backend, error)
	// Err returns an error once the lake has begun to close.
	Err func() error
}

// Manager opens a lake's stages and queues. It is safe for concurrent use.
type Manager struct {
	// Changed fires when a stage or an integration is defined or altered.
	Changed wake.Signal

	config   Config
	newLocal func(dir string, rules localfile.Rules) stage.Backend
	secrets  sync.Map // of stage.Credentials, by catalog.Access.Secret

	queuesMu sync.Mutex
	queues   []*Queue
}

// NewManager returns a manager that must be closed.
func NewManager(config Config) *Manager {
	return &Manager{config: config, newLocal: wiring.Of[stage.Stage]().NewLocalOpener()}
}

// Opener returns the opener that serves a URL.
func (m *Manager) Opener(url string) (stage.Opener, error) { return m.config.Backends.opener(url) }

// Close closes the queues, which must no longer be in use.
func (m *Manager) Close() {
	m.queuesMu.Lock()
	defer m.queuesMu.Unlock()
	for _, q := range m.queues {
		q.close()
	}
}

// ErrNotGiven is matched by each failure to open a stage or a queue for want of something that
// every process is given for itself: a backend or credentials. Another process may succeed.
var ErrNotGiven = errors.New("this process was not given what it needs")

type notGiven struct{ error }

func (notGiven) Is(target error) bool { return target == ErrNotGiven }
func (e notGiven) Unwrap() error      { return e.error }

// denial is a stage.ErrDenied that Penstock, and not the storage, decided on.
type denial struct{ error }

func (denial) Is(target error) bool { return target == stage.ErrDenied }

func deny(format string, args ...any) error { return denial{fmt.Errorf(format, args...)} }
