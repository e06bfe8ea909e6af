package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/stage"
)

// CreateStage stores a named stage, or finds the same one stored. An empty
// location makes an internal stage.
func (m *Manager) CreateStage(ctx context.Context, name, location string, access stage.Access) (*stage.Stage, error) {
	if strings.IndexAny(name, "@%~") == 0 || IsURL(name) {
		// The name is not shown, since a URL may hold a secret.
		return nil, errors.New("the stage's name starts with @, % or ~, or is a URL")
	}
	parsed, err := catalog.ParseName(name)
	if err != nil {
		return nil, err
	}
	url, err := m.StageURL(ctx, name, location, access)
	if err != nil {
		return nil, err
	}
	definition := catalog.StageDefinition{URL: url, Access: catalog.Access{Access: access}}
	keepCredentials := m.DetachCredentials(parsed, "", url, &definition.Access)

	stored, err := catalog.FindOrCreate(ctx, m.config.Catalog, parsed, definition, m.config.Now())
	if err != nil {
		return nil, err
	}
	if err := checkSameStage(stored, definition); err != nil {
		return nil, err
	}
	// New credentials are no difference, even for a stage that had none.
	if key := definition.Access.Secret; key != "" && key != stored.Definition.Access.Secret {
		if err := m.setSecretKey(ctx, &stored, key); err != nil {
			return nil, err
		}
	}
	keepCredentials()
	return m.openNamed(ctx, stored)
}

// StageURL returns the URL to store for a location, or an error if the location
// cannot be opened. An internal stage has neither.
func (m *Manager) StageURL(ctx context.Context, name, location string, access stage.Access) (string, error) {
	if location == "" && access != (stage.Access{}) {
		return "", ErrNotRemote
	}
	if location == "" {
		return "", nil
	}
	url, err := CanonicalURL(location)
	if err != nil {
		return "", err
	}
	if _, err := m.openExternal(ctx, name, url, access, nil); err != nil {
		return "", err
	}
	return url, nil
}

func checkSameStage(stored catalog.Stage, want catalog.StageDefinition) error {
	have := stored.Definition
	if have.URL != want.URL {
		return fmt.Errorf("stage %q %w: its location is %q, not %q", stored.Name, catalog.ErrDiffers,
			cmp.Or(have.URL, InternalScheme), cmp.Or(want.URL, InternalScheme))
	}
	if have.Access.Access != want.Access.Access {
		return fmt.Errorf("stage %q %w: its access is %+v, not %+v", stored.Name, catalog.ErrDiffers,
			have.Access.Access, want.Access.Access)
	}
	return nil
}

func (m *Manager) setSecretKey(ctx context.Context, stored *catalog.Stage, key string) error {
	stored.Definition.Access.Secret = key
	return catalog.Redefine(ctx, m.config.Catalog, *stored, func(current *catalog.Stage) error {
		current.Definition.Access.Secret = key
		return nil
	})
}

// RenameStage also makes the stage's credentials go by its new name, so that those
// of the next stage with the old name do not take their place.
func (m *Manager) RenameStage(ctx context.Context, stored catalog.Stage, to catalog.Name) error {
	var oldKey, newKey string
	err := catalog.Redefine(ctx, m.config.Catalog, stored, func(s *catalog.Stage) error {
		s.Name = to
		access := &s.Definition.Access
		oldKey = access.Secret
		if oldKey != "" {
			newKey = secretKey(to, s.Session, s.Definition.URL, access.Endpoint)
			access.Secret = newKey
		}
		return nil
	})
	if err != nil {
		return err
	}
	if oldKey != "" {
		m.copyCredentials(oldKey, newKey)
	}
	return nil
}
