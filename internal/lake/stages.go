package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/stage"
)

// The schemes that need no opener. An internal stage's URL holds an id and not
// a path, so its files keep their identity when the lake's folder is moved.
const (
	internalScheme = "internal"
	fileScheme     = "file"
)

// IsBuiltIn reports whether a URL scheme is one that the lake serves itself.
func IsBuiltIn(scheme string) bool { return scheme == internalScheme || scheme == fileScheme }

// IsInternal reports whether the lake holds the files at a stage's URL.
func IsInternal(url string) bool { return strings.HasPrefix(url, internalScheme+"://") }

// IsURL tells a URL from a table's stage or a quoted name, which may hold anything.
func IsURL(reference string) bool {
	scheme, _, found := strings.Cut(reference, "://")
	return found && !strings.ContainsAny(scheme, `%"`)
}

// CreateStage stores a named stage, or finds the same one stored.
func (l *Lake) CreateStage(ctx context.Context, name, location string, access stage.Access) (*stage.Stage, error) {
	if strings.IndexAny(name, "@%~") == 0 || IsURL(name) {
		return nil, errors.New("the stage's name starts with @, % or ~, or is a URL") // unshown, since a URL may hold a secret
	}
	parsed, err := catalog.ParseName(name)
	if err != nil {
		return nil, err
	}
	var definition catalog.StageDefinition
	if location != "" {
		definition.URL, err = l.StageURL(ctx, name, location, access)
	} else if access != (stage.Access{}) {
		err = errNotRemote
	}
	if err != nil {
		return nil, err
	}
	definition.Access.Access = access
	keep := l.Seal(parsed, "", definition.URL, &definition.Access)
	stored, err := catalog.FindOrCreate(ctx, l.Catalog, parsed, definition, l.Now())
	if err != nil {
		return nil, err
	}
	if stored.Definition.URL != definition.URL {
		return nil, fmt.Errorf("stage %q %w: its location is %q, not %q", stored.Name, ErrDiffers,
			cmp.Or(stored.Definition.URL, internalScheme), cmp.Or(definition.URL, internalScheme))
	}
	if is, want := stored.Definition.Access, definition.Access; is.Access != want.Access {
		return nil, fmt.Errorf("stage %q %w: its access is %+v, not %+v", stored.Name, ErrDiffers, is.Access, want.Access)
	} else if want.Secret != "" && is.Secret != want.Secret {
		stored.Definition.Access.Secret = want.Secret
		err = catalog.Redefine(ctx, l.Catalog, stored, func(current *catalog.Stage) error {
			current.Definition.Access.Secret = want.Secret
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	keep()
	return l.openStored(ctx, stored)
}

var errNotRemote = errors.New("an Access goes only with a URL of remote storage")

// StageURL returns the URL to store for a location, unless it cannot be opened.
func (l *Lake) StageURL(ctx context.Context, name, location string, access stage.Access) (string, error) {
	url, err := CanonicalURL(location)
	if err == nil {
		_, err = l.external(ctx, name, url, access, nil)
	}
	return url, err
}

// Stage opens a stage by its name, "~", "%table" or a URL. An @ may come first.
// Only a URL takes an access.
func (l *Lake) Stage(ctx context.Context, reference string, access stage.Access) (*stage.Stage, error) {
	if err := l.Err(); err != nil {
		return nil, err
	}
	reference = strings.TrimPrefix(reference, "@")
	switch {
	case access != (stage.Access{}) && !IsURL(reference):
		return nil, errNotRemote
	case reference == "~":
		return l.internalStage(ctx, reference, "user")
	case IsURL(reference):
		url, err := CanonicalURL(reference)
		if err != nil {
			return nil, err
		}
		return l.external(ctx, url, url, access, nil)
	case strings.HasPrefix(reference, "%"):
		table, err := Find[catalog.TableDefinition](ctx, l, reference[1:])
		if err != nil {
			return nil, err
		}
		return l.TableStage(ctx, table)
	}
	stored, err := Find[catalog.StageDefinition](ctx, l, reference)
	if err != nil {
		if strings.ContainsAny(reference, `/\`) {
			err = fmt.Errorf("%w (a path within a stage goes in Prefix; a folder needs CreateStage or a file:// URL)", err)
		}
		return nil, err
	}
	return l.openStored(ctx, stored)
}

// Find looks an object up by the text of its name.
func Find[D catalog.Definition](ctx context.Context, l *Lake, name string) (catalog.Object[D], error) {
	parsed, err := catalog.ParseName(name)
	if err != nil {
		return catalog.Object[D]{}, err
	}
	return catalog.Find[D](ctx, l.Catalog, parsed)
}

// Names lists the objects of one kind, in order.
func Names[D catalog.Definition](ctx context.Context, l *Lake) ([]string, error) {
	all, err := catalog.List[D](ctx, l.Catalog)
	var names []string
	for _, o := range all {
		names = append(names, o.Name.String())
	}
	return names, err
}

// TableStage opens a table's own stage.
func (l *Lake) TableStage(ctx context.Context, table catalog.Table) (*stage.Stage, error) {
	return l.internalStage(ctx, "%"+table.Name.String(), catalog.TableStageID(table))
}

func (l *Lake) openStored(ctx context.Context, stored catalog.Stage) (*stage.Stage, error) {
	if stored.Definition.URL == "" {
		return l.internalStage(ctx, stored.Name.String(), stored.ID)
	}
	d := stored.Definition
	var blocked Folders
	access, err := l.Unseal(stored.Name, d.URL, d.Access)
	if err == nil && d.Access.Integration != "" {
		if access, blocked, err = l.Through(ctx, d.Access.Integration, d.URL, access); err != nil {
			err = fmt.Errorf("stage %q: %w", stored.Name, err)
		}
	}
	if err != nil {
		return nil, err
	}
	return l.external(ctx, stored.Name.String(), d.URL, access, blocked)
}

func (l *Lake) internalStage(ctx context.Context, name, id string) (*stage.Stage, error) {
	url := internalScheme + "://" + id + "/"
	if l.internal == nil {
		backend, err := l.openRemote(ctx, stagesFolder+"/"+id+"/")
		return newStage(name, url, backend, err)
	}
	backend, err := l.internal.Open(ctx, url, stage.Access{})
	return newStage(name, url, backend, err)
}

func (l *Lake) external(ctx context.Context, name, url string, access stage.Access, blocked Folders) (*stage.Stage, error) {
	if IsLocal(url) {
		if access != (stage.Access{}) {
			return newStage(name, url, nil, errNotRemote)
		}
		return l.localStage(name, url, wiring.LocalRules{PrivateRoot: true})
	}
	opener, err := l.Opener(url)
	if err != nil {
		return newStage(name, url, nil, err)
	}
	backend, err := l.remotes.open(ctx, opener, url, access)
	if err == nil {
		backend, err = l.fence(url, blocked.guard(backend))
	}
	return newStage(name, url, backend, err)
}

func newStage(name, url string, backend stage.Backend, err error) (*stage.Stage, error) {
	if err != nil {
		return nil, fmt.Errorf("stage %q: %w", name, err)
	}
	return stage.New(name, url, backend), nil
}

// CanonicalURL gives a folder's path or URL the one spelling by which its files
// are remembered. It ends in a slash, and has no percent escapes.
func CanonicalURL(location string) (string, error) {
	scheme, rest, hasScheme := strings.Cut(location, "://")
	if scheme = strings.ToLower(scheme); !hasScheme {
		scheme, rest = fileScheme, location
	}
	if scheme == fileScheme {
		path, err := filepath.Abs(LocalPath(rest))
		if err != nil {
			return "", err
		}
		rest = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	} else if host, _, _ := strings.Cut(rest, "/"); strings.Contains(host, "@") || strings.Contains(rest, "?") {
		return "", fmt.Errorf("the %s URL has credentials or a query, which would be stored; give them as its credentials", scheme)
	}
	if rest != "" && !strings.HasSuffix(rest, "/") {
		rest += "/"
	}
	return scheme + "://" + rest, nil
}

// LocalPath drops the slash that a URL has before a Windows drive letter.
func LocalPath(path string) string {
	if bare := strings.TrimPrefix(path, "/"); filepath.VolumeName(bare) != "" {
		path = bare
	}
	return filepath.FromSlash(path)
}
