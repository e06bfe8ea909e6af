package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/endpoint"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/stage"
)

// denial is a stage.ErrDenied that the lake decided on itself.
type denial struct{ error }

func (denial) Is(target error) bool { return target == stage.ErrDenied }

func deny(format string, args ...any) error { return denial{fmt.Errorf(format, args...)} }

// Seal takes any credentials out of an access to a place, and returns a function
// that keeps them, to be called once the rest is stored. Every process that is
// given the same definition makes the same Secret, so none takes another's away.
// The session is that of a temporary stage, and else empty.
func (l *Lake) Seal(owner catalog.Name, session, place string, a *catalog.Access) (keep func()) {
	credentials, secret := a.Credentials, session+secretOf(owner, place, a.Endpoint)
	if credentials == (stage.Credentials{}) {
		return l.AccessGiven.Fire
	}
	// An ALTER can change the endpoint and leave the Secret, so the credentials remember theirs.
	credentials.Endpoint = cmp.Or(credentials.Endpoint, endpoint.Of(place, a.Access))
	a.Credentials, a.Secret = stage.Credentials{}, secret
	return func() {
		l.secrets.Store(secret, credentials)
		l.AccessGiven.Fire()
	}
}

func secretOf(owner catalog.Name, place, address string) string {
	return fmt.Sprintf("%q %q %q", types.Fold(owner.Full()), place, address)
}

// RenameStage also makes the stage's credentials go by its new name, so that those
// of the next stage with the old name do not take their place.
func (l *Lake) RenameStage(ctx context.Context, stored catalog.Stage, to catalog.Name) error {
	var oldSecret, newSecret string
	err := catalog.Redefine(ctx, l.Catalog, stored, func(s *catalog.Stage) error {
		s.Name = to
		access := &s.Definition.Access
		if oldSecret = access.Secret; oldSecret != "" {
			newSecret = s.Session + secretOf(to, s.Definition.URL, access.Endpoint)
			access.Secret = newSecret
		}
		return nil
	})
	if err != nil || oldSecret == "" {
		return err
	}
	if kept, ok := l.secrets.Load(oldSecret); ok {
		l.secrets.Store(newSecret, kept)
	} else {
		l.secrets.Delete(newSecret) // they were another stage's
	}
	return nil
}

// Unseal adds the credentials that a stage or an integration was given in this
// process, or else those that the options have for it. The place is the URL or
// queue that they are wanted for.
//
// Any process that shares the lake can change a stored endpoint, so a name is not
// enough: the credentials must also have been given for that endpoint.
func (l *Lake) Unseal(owner catalog.Name, place string, stored catalog.Access) (stage.Access, error) {
	given := l.credentialsOf(owner, stored.Secret)
	if len(given) == 0 && stored.Secret == "" {
		return stored.Access, nil
	}
	access := stored.Access
	for _, credentials := range given {
		access.Credentials = credentials
		if endpoint.Allows(place, access) {
			access.Credentials.Endpoint = "" // from here on, the access says where they go
			return access, nil
		}
	}
	kind, name := "STAGE", owner.String()
	if owner.Database == "" {
		kind, name = "INTEGRATION", owner.Object
	}
	if len(given) == 0 {
		return stored.Access, deny("the %s %q lacks its CREDENTIALS, which are never stored; give them in Options.Credentials, or by ALTER %s ... SET CREDENTIALS",
			strings.ToLower(kind), name, kind)
	}
	return stored.Access, deny("the CREDENTIALS of the %s %q were given for another endpoint; "+
		"give them in Options.Credentials with the Endpoint %q, or by ALTER %s ... SET CREDENTIALS",
		strings.ToLower(kind), name, endpoint.Of(place, access), kind)
}

// credentialsOf returns all that this process has for an owner, in order of precedence.
func (l *Lake) credentialsOf(owner catalog.Name, secret string) []stage.Credentials {
	var given []stage.Credentials
	if kept, ok := l.secrets.Load(secret); ok {
		given = append(given, kept.(stage.Credentials))
	}
	for name, credentials := range l.Credentials {
		if isNameOf(owner, name) {
			given = append(given, credentials)
		}
	}
	return given
}

// isNameOf takes a name of one part for an integration's too, which is in no database.
func isNameOf(owner catalog.Name, name string) bool {
	if owner.Database == "" {
		owner.Database, owner.Schema = catalog.DefaultDatabase, catalog.DefaultSchema
	}
	given, err := catalog.ParseName(name)
	return err == nil && types.Fold(given.Full()) == types.Fold(owner.Full())
}

// Integration finds one by its name.
func (l *Lake) Integration(ctx context.Context, name string) (catalog.Object[catalog.IntegrationDefinition], error) {
	return catalog.Find[catalog.IntegrationDefinition](ctx, l.Catalog, catalog.Name{Object: name})
}

// Admit refuses a URL that a storage integration does not allow. With a prefix,
// it also refuses one that selects files in a blocked location.
func (l *Lake) Admit(ctx context.Context, integration, url string, prefix *string) (catalog.Object[catalog.IntegrationDefinition], error) {
	found, err := l.Integration(ctx, integration)
	if err != nil {
		return found, err
	}
	d := found.Definition
	root, err := CanonicalURL(url)
	// A path that storage could read as another is within no location.
	isPlain := err == nil && !strings.Contains(root, "/../") && !strings.Contains(root, "/./")
	covers := func(location string) bool {
		allowed, err := CanonicalURL(location)
		return location == "*" || err == nil && strings.HasPrefix(root, allowed)
	}
	var fault string
	switch blocked, whole := blockedUnder(d, root); {
	case len(d.Allowed) == 0:
		fault = "is not a storage integration"
	case !d.Enabled:
		fault = "is not enabled"
	case !isPlain || !strings.HasPrefix(root, d.Scheme+"://") || !slices.ContainsFunc(d.Allowed, covers):
		fault = "does not allow the location " + types.Quote(url) + "; see its STORAGE_ALLOWED_LOCATIONS"
	case whole || prefix != nil && blocked.overlap(*prefix):
		fault = "blocks the location " + types.Quote(url) + ", or some of what is selected there; see its STORAGE_BLOCKED_LOCATIONS"
	default:
		return found, nil
	}
	return found, deny("the integration %s %s", types.Quote(integration), fault)
}

// Through returns the access to a URL by way of a storage integration, with the
// folders there that it blocks. What own has goes before the integration's.
func (l *Lake) Through(ctx context.Context, integration, url string, own stage.Access) (stage.Access, Folders, error) {
	found, err := l.Admit(ctx, integration, url, nil)
	if errors.Is(err, catalog.ErrNotFound) {
		err = deny("the integration %s does not exist", types.Quote(integration))
	}
	if err != nil {
		return own, nil, err
	}
	shared := found.Definition.Access
	hasOwnCredentials := own.Credentials != (stage.Credentials{})
	if hasOwnCredentials && own.Endpoint == "" && shared.Endpoint != "" {
		return own, nil, deny("the CREDENTIALS were not given for the ENDPOINT of the integration %s; name that ENDPOINT together with them",
			types.Quote(integration))
	}
	own.Endpoint = cmp.Or(own.Endpoint, shared.Endpoint)
	if !hasOwnCredentials {
		shared.Endpoint = own.Endpoint // which is where the integration's credentials would go
		unsealed, err := l.Unseal(found.Name, url, shared)
		if err != nil {
			return own, nil, err
		}
		own.Credentials = unsealed.Credentials
	}
	own.Role, own.ExternalID = cmp.Or(shared.Role, own.Role), shared.ExternalID
	own.Tenant, own.ACL = shared.Tenant, shared.ACL
	root, err := CanonicalURL(url)
	blocked, _ := blockedUnder(found.Definition, root)
	return own, blocked, err
}

// blockedUnder returns the blocked folders below a canonical URL, or that all of it is blocked.
func blockedUnder(d catalog.IntegrationDefinition, root string) (blocked Folders, whole bool) {
	// A block must hold for each spelling that storage could take for the same place.
	plain := func(url string) string {
		scheme, rest, _ := strings.Cut(url, "://")
		host, folder, _ := strings.Cut(rest, "/")
		return scheme + "://" + resolved(strings.ToLower(host)+"/"+folder)
	}
	root = plain(root)
	for _, location := range d.Blocked {
		url, _ := CanonicalURL(location)
		if url = plain(url); strings.HasPrefix(root, url) {
			return nil, true
		}
		if folder, ok := strings.CutPrefix(url, root); ok {
			blocked = append(blocked, folder)
		}
	}
	return blocked, false
}
