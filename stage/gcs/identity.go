package gcs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"

	"github.com/penstock/penstock/stage"
)

// identity is who requests come from. The SDKs are given no credentials, so this
// alone decides what is looked for and what is sent.
type identity struct {
	token string
	// find is nil where requests carry the token or nothing.
	find func() (*auth.Credentials, error)

	mu    sync.Mutex
	found *auth.Credentials
}

// identity takes the client that default credentials fetch their tokens with.
func (o Opener) identity(access stage.Access, client *http.Client) *identity {
	if access.Credentials.Token != "" || access.Endpoint != "" {
		return &identity{token: access.Credentials.Token}
	}
	return &identity{found: o.Credentials, find: func() (*auth.Credentials, error) {
		return credentials.DetectDefault(&credentials.DetectOptions{
			Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"}, Client: client,
			DisableAsyncRefresh: true, // nothing would wait for its goroutine
		})
	}}
}

// authorize sets the headers of one request.
func (id *identity) authorize(ctx context.Context, set func(name, value string)) error {
	if id.find == nil {
		if id.token != "" {
			set("authorization", "Bearer "+id.token)
		}
		return nil
	}
	found, err := id.credentials()
	if err != nil {
		return &identityError{http.StatusUnauthorized, fmt.Errorf(
			"there are no Google credentials: set up Application Default Credentials, or give gcs.Opener.Credentials or a GCP_ACCESS_TOKEN (%w)", err)}
	}
	token, err := found.Token(ctx)
	if err != nil {
		return &identityError{tokenStatus(err), fmt.Errorf("the Google credentials gave no access token: %w", err)}
	}
	set("authorization", "Bearer "+token.Value)
	project, err := found.QuotaProjectID(ctx)
	if project != "" {
		set("x-goog-user-project", project)
	}
	return err
}

// credentials looks again after a failure, since they may have been set up meanwhile.
func (id *identity) credentials() (*auth.Credentials, error) {
	id.mu.Lock()
	defer id.mu.Unlock()
	if id.found == nil {
		found, err := id.find()
		if err != nil {
			return nil, err
		}
		id.found = found
	}
	if id.found.TokenProvider == nil {
		return nil, errors.New("those given have no token provider")
	}
	return id.found, nil
}

// identityError is a request that was not sent, with the HTTP status that this amounts to.
type identityError struct {
	status int
	error
}

// tokenStatus tells a token service that is out of reach from one that refuses.
func tokenStatus(err error) int {
	refusal, answered := errors.AsType[*auth.Error](err)
	if _, unreached := errors.AsType[net.Error](err); unreached || answered && refusal.Temporary() {
		return transient
	}
	return http.StatusUnauthorized
}
