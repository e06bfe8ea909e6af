package access

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/stage"
)

type integration = catalog.Object[catalog.IntegrationDefinition]

func (m *Manager) findIntegration(ctx context.Context, name string) (integration, error) {
	return catalog.Find[catalog.IntegrationDefinition](ctx, m.config.Catalog, catalog.Name{Object: name})
}

// CheckLocation refuses a URL that a storage integration does not allow. With a
// prefix, it also refuses a prefix that selects files in a blocked location.
func (m *Manager) CheckLocation(ctx context.Context, integrationName, url string, prefix *string) error {
	found, err := m.findIntegration(ctx, integrationName)
	if err != nil {
		return err
	}
	blocked, err := checkURL(integrationName, found.Definition, url)
	if err != nil {
		return err
	}
	if prefix != nil && blocked.refusesListing(*prefix) {
		return denyBlocked(integrationName, url)
	}
	return nil
}

// ViaIntegration returns the access to a URL by way of a storage integration. The
// endpoint and credentials of own go before the integration's.
func (m *Manager) ViaIntegration(ctx context.Context, integrationName, url string, own stage.Access) (stage.Access, error) {
	access, _, err := m.applyIntegration(ctx, integrationName, url, own)
	return access, err
}

// applyIntegration is ViaIntegration, and also returns the folders that are blocked under the URL.
func (m *Manager) applyIntegration(ctx context.Context, name, url string, own stage.Access) (stage.Access, blockedFolders, error) {
	found, err := m.findIntegration(ctx, name)
	if errors.Is(err, catalog.ErrNotFound) {
		return own, nil, deny("the integration %s does not exist", types.Quote(name))
	}
	if err != nil {
		return own, nil, err
	}
	blocked, err := checkURL(name, found.Definition, url)
	if err != nil {
		return own, nil, err
	}

	shared := found.Definition.Access
	hasOwnCredentials := own.Credentials != (stage.Credentials{})
	if hasOwnCredentials && own.Endpoint == "" && shared.Endpoint != "" {
		return own, nil, deny("the CREDENTIALS were not given for the ENDPOINT of the integration %s; "+
			"name that ENDPOINT together with them", types.Quote(name))
	}
	own.Endpoint = cmp.Or(own.Endpoint, shared.Endpoint)
	if !hasOwnCredentials {
		shared.Endpoint = own.Endpoint // which is where the integration's credentials would go
		attached, err := m.AttachCredentials(found.Name, url, shared)
		if err != nil {
			return own, nil, err
		}
		own.Credentials = attached.Credentials
	}
	own.Role = cmp.Or(shared.Role, own.Role)
	own.ExternalID = shared.ExternalID
	own.Tenant = shared.Tenant
	own.ACL = shared.ACL
	return own, blocked, nil
}

// checkURL refuses a URL that an integration does not allow, and otherwise
// returns the folders under it that the integration blocks.
func checkURL(name string, d catalog.IntegrationDefinition, url string) (blockedFolders, error) {
	if len(d.Allowed) == 0 {
		return nil, deny("the integration %s is not a storage integration", types.Quote(name))
	}
	if !d.Enabled {
		return nil, deny("the integration %s is not enabled", types.Quote(name))
	}
	root, err := CanonicalURL(url)
	if err != nil || !isAllowed(d, root) {
		return nil, deny("the integration %s does not allow the location %s; see its STORAGE_ALLOWED_LOCATIONS",
			types.Quote(name), types.Quote(url))
	}
	blocked, isWhollyBlocked := blockedUnder(d, root)
	if isWhollyBlocked {
		return nil, denyBlocked(name, url)
	}
	return blocked, nil
}

func denyBlocked(integrationName, url string) error {
	return deny("the integration %s blocks the location %s, or some of what is selected there; see its STORAGE_BLOCKED_LOCATIONS",
		types.Quote(integrationName), types.Quote(url))
}

// isAllowed reports whether a canonical URL is within an integration's allowed locations.
func isAllowed(d catalog.IntegrationDefinition, root string) bool {
	if strings.Contains(root, "/../") || strings.Contains(root, "/./") {
		return false // storage could read the path as another
	}
	if !strings.HasPrefix(root, d.Scheme+"://") {
		return false
	}
	return slices.ContainsFunc(d.Allowed, func(location string) bool {
		if location == "*" {
			return true
		}
		allowed, err := CanonicalURL(location)
		return err == nil && strings.HasPrefix(root, allowed)
	})
}

// blockedUnder returns the blocked folders below a canonical URL, or that all of it is blocked.
func blockedUnder(d catalog.IntegrationDefinition, root string) (blocked blockedFolders, isWhollyBlocked bool) {
	root = cleanURL(root)
	for _, location := range d.Blocked {
		canonical, _ := CanonicalURL(location) // the location was checked when it was stored
		url := cleanURL(canonical)
		if strings.HasPrefix(root, url) {
			return nil, true
		}
		if folder, ok := strings.CutPrefix(url, root); ok {
			blocked = append(blocked, folder)
		}
	}
	return blocked, false
}

// cleanURL gives one spelling to all the URLs that storage could take for the
// same place, since a block must hold for each of them.
func cleanURL(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	host, folder, _ := strings.Cut(rest, "/")
	return scheme + "://" + cleanKey(strings.ToLower(host)+"/"+folder)
}
