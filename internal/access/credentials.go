package access

// Credentials are never stored. When a stage or an integration is defined, its
// credentials are taken out of the definition and kept in this process's memory.
// The definition gets their key instead, catalog.Access.Secret, which is made of
// the owner's name, the place and the endpoint. Every process that is given the
// same definition makes the same key, so no process takes another's credentials away.
//
// Any process that shares the lake can change a stored endpoint. So a matching key
// or name is not enough: credentials go only to the endpoint that they were given for.

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/endpoint"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/stage"
)

// DetachCredentials takes any credentials out of an access to a place, which is a
// URL or a queue. Call keep once the definition is stored, to keep them in memory.
// The session is that of a temporary stage, and is otherwise empty.
func (m *Manager) DetachCredentials(owner catalog.Name, session, place string, a *catalog.Access) (keep func()) {
	credentials := a.Credentials
	if credentials == (stage.Credentials{}) {
		return m.Changed.Fire
	}
	// An ALTER can change the endpoint and leave the key, so the credentials remember their own endpoint.
	credentials.Endpoint = cmp.Or(credentials.Endpoint, endpoint.Of(place, a.Access))
	key := secretKey(owner, session, place, a.Endpoint)
	a.Credentials = stage.Credentials{}
	a.Secret = key
	return func() {
		m.secrets.Store(key, credentials)
		m.Changed.Fire()
	}
}

func secretKey(owner catalog.Name, session, place, address string) string {
	return session + fmt.Sprintf("%q %q %q", types.Fold(owner.Full()), place, address)
}

// AttachCredentials adds the credentials that a stage or an integration was given
// in this process, or else those that the options have for it. The place is the
// URL or queue that they are wanted for. With an error, it returns the stored access.
func (m *Manager) AttachCredentials(owner catalog.Name, place string, stored catalog.Access) (stage.Access, error) {
	candidates := m.credentialsOf(owner, stored.Secret)
	if len(candidates) == 0 && stored.Secret == "" {
		return stored.Access, nil // it needs none
	}
	kind, name := describeOwner(owner)
	if len(candidates) == 0 {
		return stored.Access, notGiven{deny("the %s %q lacks its CREDENTIALS, which are never stored; "+
			"give them in Options.Credentials, or by ALTER %s ... SET CREDENTIALS",
			strings.ToLower(kind), name, kind)}
	}
	access := stored.Access
	for _, credentials := range candidates {
		access.Credentials = credentials
		if endpoint.Allows(place, access) {
			access.Credentials.Endpoint = "" // from here on, the access says where they go
			return access, nil
		}
	}
	return stored.Access, notGiven{deny("the CREDENTIALS of the %s %q were given for another endpoint; "+
		"give them in Options.Credentials with the Endpoint %q, or by ALTER %s ... SET CREDENTIALS",
		strings.ToLower(kind), name, endpoint.Of(place, access), kind)}
}

// credentialsOf returns all that this process has for an owner, in order of precedence.
func (m *Manager) credentialsOf(owner catalog.Name, key string) []stage.Credentials {
	var candidates []stage.Credentials
	if kept, ok := m.secrets.Load(key); ok {
		candidates = append(candidates, kept.(stage.Credentials))
	}
	for name, credentials := range m.config.Credentials {
		if isNameOf(owner, name) {
			candidates = append(candidates, credentials)
		}
	}
	return candidates
}

// isIntegration relies on an integration being in no database.
func isIntegration(owner catalog.Name) bool { return owner.Database == "" }

// describeOwner returns the keyword and the name by which a statement would alter an owner.
func describeOwner(owner catalog.Name) (kind, name string) {
	if isIntegration(owner) {
		return "INTEGRATION", owner.Object
	}
	return "STAGE", owner.String()
}

// isNameOf reports whether a key of Options.Credentials names the owner.
func isNameOf(owner catalog.Name, name string) bool {
	if isIntegration(owner) { // ParseName puts a name of one part in the default schema
		owner.Database = catalog.DefaultDatabase
		owner.Schema = catalog.DefaultSchema
	}
	given, err := catalog.ParseName(name)
	return err == nil && types.Fold(given.Full()) == types.Fold(owner.Full())
}

// copyCredentials makes newKey stand for what oldKey does, even if that is nothing.
func (m *Manager) copyCredentials(oldKey, newKey string) {
	kept, ok := m.secrets.Load(oldKey)
	if !ok {
		m.secrets.Delete(newKey) // they were another stage's
		return
	}
	m.secrets.Store(newKey, kept)
}

// ForgetSession drops the credentials of a session's temporary stages.
func (m *Manager) ForgetSession(session string) {
	for key := range m.secrets.Range {
		if strings.HasPrefix(key.(string), session) {
			m.secrets.Delete(key)
		}
	}
}
