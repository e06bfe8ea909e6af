package endpoint

import (
	"fmt"
	"strings"

	"github.com/penstock/penstock/stage"
)

// Of returns the endpoint that an access's credentials are sent to, for a stage's
// URL or a queue's address. It is empty where the opener alone chooses the host.
func Of(place string, a stage.Access) string {
	if a.Endpoint != "" {
		return a.Endpoint
	}
	// Only Azure takes its host from the place. An AWS key may come with a queue's
	// URL too, but the SDK reads no more than the region from that.
	if a.Credentials.KeyID != "" {
		return ""
	}
	scheme, rest, _ := strings.Cut(strings.ToLower(place), "://")
	host, _, _ := strings.Cut(rest, "/")
	switch scheme {
	case "azure":
		return "https://" + host
	case "http", "https":
		return scheme + "://" + host
	}
	return ""
}

// Allows reports whether an access's credentials were given for the endpoint that
// they would be sent to. Credentials that name no endpoint are for the cloud's own hosts.
func Allows(place string, a stage.Access) bool {
	destination := Of(place, a)
	if Same(a.Credentials.Endpoint, destination) {
		return true
	}
	if a.Credentials.Endpoint != "" || a.Endpoint != "" {
		return false
	}
	u, err := Parse(destination)
	return err == nil && AzureDomain(u) != ""
}

// Check refuses an access whose credentials name another endpoint than its own.
// Credentials that name none were given together with the access, and so are for it.
func Check(place string, a stage.Access) error {
	if a.Credentials.Endpoint == "" || Allows(place, a) {
		return nil
	}
	return fmt.Errorf("%w: the credentials were given for another endpoint", stage.ErrDenied)
}
