package gcs

import (
	"context"
	"net/http"

	"cloud.google.com/go/auth"

	"github.com/penstock/penstock/stage"
)

// OpenOver has stand-ins for the network and for the search for default credentials.
func (o Opener) OpenOver(ctx context.Context, network http.RoundTripper, find func() (*auth.Credentials, error), access stage.Access) (stage.Backend, error) {
	client := &http.Client{Transport: network}
	who := o.identity(access, client)
	if who.find != nil {
		who.find = find
	}
	return o.open(ctx, "gcs://bucket/", access, client, who)
}
