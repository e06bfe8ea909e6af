package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"

	"github.com/penstock/penstock/stage/internal/cloud"
)

// session makes the client of one service when it is first needed.
type session[Client any] struct {
	*account
	newClient func(aws.Config) *Client

	mu          sync.Mutex
	made        *Client
	credentials aws.CredentialsProvider
}

func newSession[Client any](a *account, newClient func(aws.Config) *Client) *session[Client] {
	return &session[Client]{account: a, newClient: newClient}
}

// client returns one whose credentials are at hand, so that their faults are
// never taken for those of the request that follows.
func (s *session[Client]) client(ctx context.Context) (*Client, error) {
	if s.access.Role != "" && s.withholdsCredentials() {
		return nil, fmt.Errorf("assuming the role %q: %w", s.access.Role, errWithheld)
	}
	client, credentials, err := s.load(ctx)
	if err == nil && credentials != nil {
		_, err = credentials.Retrieve(ctx)
	}
	if err == nil {
		return client, nil
	}
	lack, ok := errors.AsType[noCredentials](err)
	if !ok {
		return nil, fmt.Errorf("assuming the role %q: %w", s.access.Role, serviceFault(ctx, err))
	}
	if ctx.Err() == nil {
		s.forget(client) // the files of the default chain may be mended by the next call
	}
	return nil, cloud.Fault(ctx, http.StatusForbidden, lack)
}

// load gives no credentials for requests that are not signed.
func (s *session[Client]) load(ctx context.Context) (*Client, aws.CredentialsProvider, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.made != nil {
		return s.made, s.credentials, nil
	}
	c, err := s.config(ctx)
	if err != nil {
		return nil, nil, noCredentials{err}
	}
	switch s.credentials = blamed(c.Credentials); {
	case s.access.Role != "":
		c.Credentials = s.credentials
		c.Credentials = s.assumeRole(c)
		s.credentials = c.Credentials
	case aws.IsCredentialsProvider(c.Credentials, aws.AnonymousCredentials{}):
		s.credentials = nil
	}
	s.made = s.newClient(c)
	return s.made, s.credentials, nil
}

func (s *session[Client]) forget(client *Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.made == client {
		s.made = nil
	}
}

func (a *account) assumeRole(c aws.Config) aws.CredentialsProvider {
	role := stscreds.NewAssumeRoleProvider(a.newSTS(c), a.access.Role, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.ExternalID = "penstock", optional(a.access.ExternalID)
	})
	return aws.NewCredentialsCache(role, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 2 * time.Minute })
}

// blamed marks a provider's errors as noCredentials.
func blamed(provider aws.CredentialsProvider) aws.CredentialsProvider {
	return aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		credentials, err := provider.Retrieve(ctx)
		if err != nil {
			return credentials, noCredentials{err}
		}
		return credentials, nil
	})
}

// noCredentials hides its cause from errors.As, so that the SDK does not retry for it.
type noCredentials struct{ cause error }

func (e noCredentials) Error() string {
	return "no AWS credentials were found; give CREDENTIALS, or set up the SDK's default chain: " + e.cause.Error()
}

// optional is nil for the zero value, which the SDK then leaves out of a request.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
