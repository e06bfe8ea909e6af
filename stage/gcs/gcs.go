// Package gcs puts stages on Google Cloud Storage, and feeds their pipes from Pub/Sub.
//
//	db, err := penstock.Open(ctx, "lake", &penstock.Options{Backends: []stage.Opener{gcs.Opener{}}})
//	landing, err := db.CreateStage(ctx, "landing", "gcs://bucket/orders/")
//
// A file's version is its object's generation.
package gcs

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"cloud.google.com/go/auth"

	"github.com/penstock/penstock/internal/endpoint"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/internal/cloud"
)

// Opener opens gcs://bucket/path/ URLs and Pub/Sub subscriptions. Its zero value
// uses Application Default Credentials, which it looks for at the first request.
//
// An access token in a [stage.Access] goes before any other credentials. Requests
// to an Access's Endpoint carry that token or nothing.
type Opener struct {
	// Credentials take the place of the default ones. They need the scope
	// https://www.googleapis.com/auth/cloud-platform.
	Credentials *auth.Credentials
}

var _ stage.QueueOpener = Opener{}

// Scheme implements [stage.Opener].
func (Opener) Scheme() string { return "gcs" }

// Open implements [stage.Opener]. An Endpoint may end in /storage/v1/, and has no other path.
func (o Opener) Open(ctx context.Context, url string, access stage.Access) (stage.Backend, error) {
	client := cloud.NewClient()
	return o.open(ctx, url, access, client, o.identity(access, client))
}

func (o Opener) open(ctx context.Context, url string, access stage.Access, client *http.Client, who *identity) (stage.Backend, error) {
	scheme, names, folder, err := cloud.SplitURL(url, 1)
	if err != nil {
		return nil, err
	}
	if scheme != o.Scheme() {
		return nil, errors.New("a URL of Google Cloud Storage starts with gcs://")
	}
	if access.Encryption != "" && access.Encryption != "GCS_SSE_KMS" {
		return nil, fmt.Errorf("the encryption %q is not Google Cloud Storage's, which is GCS_SSE_KMS", access.Encryption)
	}
	if err := checkAccess(access); err != nil {
		return nil, err
	}
	b, err := newBucket(ctx, names[0], access, client, who)
	if err != nil {
		return nil, err
	}
	return cloud.NewBackend(b, folder, client), nil
}

// A project's id may have a domain and a colon before it.
var subscriptionName = regexp.MustCompile(`^projects/[\w.:-]+/subscriptions/[A-Za-z][\w.~+%-]*$`)

// OpenQueue implements [stage.QueueOpener], for a pull subscription named
// projects/P/subscriptions/S. An Endpoint is plaintext gRPC if it starts with
// http://, or has no scheme and is on loopback. Any other is TLS.
func (o Opener) OpenQueue(_ context.Context, name string, access stage.Access) (stage.Subscription, error) {
	if !subscriptionName.MatchString(name) {
		return nil, errors.New("a Pub/Sub subscription's name has the form projects/PROJECT/subscriptions/SUBSCRIPTION")
	}
	if access.Encryption != "" || access.KMSKey != "" {
		return nil, errors.New("a Pub/Sub subscription takes no encryption or KMS key")
	}
	if err := checkAccess(access); err != nil {
		return nil, err
	}
	conn, err := newConn(access.Endpoint)
	if err != nil {
		return nil, err
	}
	client := cloud.NewClient()
	return cloud.Subscribe(&mailbox{name: name, conn: conn, who: o.identity(access, client), tokenClient: client}), nil
}

func checkAccess(a stage.Access) error {
	var foreign string
	switch {
	case a.Credentials.KeyID != "" || a.Credentials.SecretKey != "":
		foreign = "an AWS access key"
	case a.Role != "" || a.ExternalID != "":
		foreign = "an AWS role or external id"
	case a.ACL != "":
		foreign = "an S3 ACL"
	case a.Tenant != "":
		foreign = "an Azure tenant"
	case strings.Contains(a.Credentials.Token, "sig="):
		foreign = "an Azure SAS"
	case strings.ContainsFunc(a.Credentials.Token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("the Google access token has a space, a line break or another character that no token has")
	default:
		return endpoint.Check("", a)
	}
	return fmt.Errorf("%s cannot be used with Google Cloud", foreign)
}
