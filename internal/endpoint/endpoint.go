// Package endpoint compares the addresses that credentials are sent to. The lake
// and the cloud backends share it, so that they agree on what "the same endpoint" is.
package endpoint

import (
	"context"
	"errors"
	"net/url"
	"strings"
)

// Parse returns the URL of an endpoint, with no slash at its end, or nil for
// none. An endpoint with no scheme is HTTPS.
func Parse(address string) (*url.URL, error) {
	if address == "" {
		return nil, nil
	}
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Scheme != "http" && u.Scheme != "https" {
		// The address is not shown, since it may hold a secret.
		return nil, errors.New("the endpoint must be an HTTP or HTTPS address, with no credentials or query")
	}
	return u, nil
}

// Same reports whether two addresses are spellings of one endpoint.
func Same(a, b string) bool { return canonical(a) == canonical(b) }

func canonical(address string) string {
	u, err := Parse(address)
	if err != nil || u == nil {
		return address
	}
	return u.Scheme + "://" + hostOf(u) + u.Path
}

// hostOf returns a URL's host in lower case, without its scheme's default port.
func hostOf(u *url.URL) string {
	defaultPort := ":443"
	if u.Scheme == "http" {
		defaultPort = ":80"
	}
	return strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

type trustKey struct{}

// WithTrust marks the opening of a backend whose endpoint comes from the
// program's own options, which no statement and no other process can change.
func WithTrust(ctx context.Context) context.Context { return context.WithValue(ctx, trustKey{}, true) }

// IsTrusted reports whether a context is from [WithTrust].
func IsTrusted(ctx context.Context) bool { return ctx.Value(trustKey{}) != nil }
