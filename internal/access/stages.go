package access

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/localfile"
	"github.com/penstock/penstock/stage"
)

// ErrNotRemote refuses an access that nothing would use.
var ErrNotRemote = errors.New("an Access goes only with a URL of remote storage")

// userStageID is the id of the stage "~".
const userStageID = "user"

// Stage opens a stage by its name, "~", "%table" or a URL. An @ may come first.
// Only a URL takes an access.
func (m *Manager) Stage(ctx context.Context, reference string, access stage.Access) (*stage.Stage, error) {
	if err := m.config.Err(); err != nil {
		return nil, err
	}
	reference = strings.TrimPrefix(reference, "@")
	switch {
	case IsURL(reference):
		url, err := CanonicalURL(reference)
		if err != nil {
			return nil, err
		}
		return m.openExternal(ctx, url, url, access, nil)
	case access != (stage.Access{}):
		return nil, ErrNotRemote
	case reference == "~":
		return m.InternalStage(ctx, reference, userStageID)
	case strings.HasPrefix(reference, "%"):
		table, err := catalog.Lookup[catalog.TableDefinition](ctx, m.config.Catalog, reference[1:])
		if err != nil {
			return nil, err
		}
		return m.InternalStage(ctx, "%"+table.Name.String(), catalog.TableStageID(table))
	default:
		stored, err := m.findStage(ctx, reference)
		if err != nil {
			return nil, err
		}
		return m.openNamed(ctx, stored)
	}
}

func (m *Manager) findStage(ctx context.Context, name string) (catalog.Stage, error) {
	stored, err := catalog.Lookup[catalog.StageDefinition](ctx, m.config.Catalog, name)
	if err != nil && strings.ContainsAny(name, `/\`) {
		return stored, fmt.Errorf("%w (a path within a stage goes in Prefix; a folder needs CreateStage or a file:// URL)", err)
	}
	return stored, err
}

// InternalStage opens the stage whose files the lake holds under an id.
func (m *Manager) InternalStage(ctx context.Context, name, id string) (*stage.Stage, error) {
	backend, err := m.config.OpenInternal(ctx, id)
	if err != nil {
		return nil, stageError(name, err)
	}
	return m.restrict(stage.New(name, InternalURL(id), backend)), nil
}

// DownloadStage opens a local folder for copies of staged files. Each copy is
// private, since the file that it was staged from may have been. A read-only lake
// can download too, since that only reads the lake.
func (m *Manager) DownloadStage(dir string) (*stage.Stage, error) {
	url, err := CanonicalURL(dir)
	if err != nil {
		return nil, err
	}
	return m.openLocal(url, url, localfile.Rules{PrivateRoot: true, PrivateFiles: true})
}

func (m *Manager) openNamed(ctx context.Context, stored catalog.Stage) (*stage.Stage, error) {
	name, d := stored.Name.String(), stored.Definition
	if d.URL == "" {
		return m.InternalStage(ctx, name, stored.ID)
	}
	access, err := m.AttachCredentials(stored.Name, d.URL, d.Access)
	if err != nil {
		return nil, err
	}
	if d.Access.Integration == "" {
		return m.openExternal(ctx, name, d.URL, access, nil)
	}
	access, blocked, err := m.applyIntegration(ctx, d.Access.Integration, d.URL, access)
	if err != nil {
		return nil, stageError(name, err)
	}
	return m.openExternal(ctx, name, d.URL, access, blocked)
}

func (m *Manager) openExternal(ctx context.Context, name, url string, access stage.Access, blocked blockedFolders) (*stage.Stage, error) {
	s, err := m.openUnrestricted(ctx, name, url, access, blocked)
	if err != nil {
		return nil, err
	}
	return m.restrict(s), nil
}

func (m *Manager) openUnrestricted(ctx context.Context, name, url string, access stage.Access, blocked blockedFolders) (*stage.Stage, error) {
	if IsLocal(url) {
		if access != (stage.Access{}) {
			return nil, stageError(name, ErrNotRemote)
		}
		return m.openLocal(name, url, localfile.Rules{PrivateRoot: true})
	}
	backend, err := m.config.Backends.Open(ctx, url, access)
	if err != nil {
		return nil, stageError(name, err)
	}
	if len(blocked) > 0 {
		backend = newGuard(backend, url, blocked)
	}
	return newExternalStage(name, url, backend, m.overlapOf(url))
}

func (m *Manager) openLocal(name, url string, rules localfile.Rules) (*stage.Stage, error) {
	withLake := m.overlapOf(url)
	rules.Unwatched = withLake.folders
	backend := m.newLocal(LocalFolder(url), rules)
	return newExternalStage(name, url, backend, withLake)
}

// newExternalStage makes a stage that cannot reach the lake's own files.
func newExternalStage(name, url string, backend stage.Backend, withLake overlap) (*stage.Stage, error) {
	if withLake.isReserved {
		return nil, stageError(name, errors.New("its folder is the lake's own; use a folder beside or above the lake"))
	}
	if len(withLake.folders) > 0 {
		backend = newGuard(backend, url, withLake.folders)
	}
	return stage.New(name, url, backend), nil
}

func stageError(name string, err error) error { return fmt.Errorf("stage %q: %w", name, err) }
