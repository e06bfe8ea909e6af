package azure

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/penstock/penstock/internal/endpoint"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/internal/cloud"
)

// service is the way to the blobs or the queues of one account.
type service struct {
	url       *url.URL
	http      *http.Client
	options   azcore.ClientOptions
	anonymous bool
}

// connect decides where the requests for an account's service at home go, and
// what they carry. trusted is the Opener's endpoint for it. It makes no request.
func (o Opener) connect(home *url.URL, account, trusted string, access stage.Access) (s *service, err error) {
	if err := checkAccess(access); err != nil {
		return nil, err
	}
	if err := endpoint.Check(home.String(), access); err != nil {
		return nil, err
	}
	s = &service{url: home, http: cloud.NewClient()}
	if address := cmp.Or(access.Endpoint, trusted); address != "" {
		if s.url, err = serviceURL(address, account); err != nil {
			return nil, err
		}
	}
	s.options = azcore.ClientOptions{
		Transport: s.http, Telemetry: policy.TelemetryOptions{Disabled: true},
		// Package cloud waits out throttling, and pipes retry above that.
		Retry: policy.RetryOptions{MaxRetries: 2, RetryDelay: 40 * time.Millisecond, MaxRetryDelay: 200 * time.Millisecond},
	}

	var authorize policy.Policy
	tokens := &tokenSource{given: o.Credential, tenant: access.Tenant}
	switch inCloud, isAzure := cloudOf(home); {
	case access.Credentials.Token != "":
		authorize, err = parseSAS(access.Credentials.Token)
	case access.Endpoint != "": // a statement can name any host
	case trusted == "" && isAzure:
		tokens.chainOptions = azcore.ClientOptions{Cloud: inCloud, Transport: s.http, Telemetry: s.options.Telemetry}
		authorize = tokens.policy(false)
	case trusted == "" || o.Credential == nil:
	case s.url.Scheme == "https" || isLoopback(s.url):
		authorize = tokens.policy(isLoopback(s.url))
	default:
		err = errors.New("an endpoint that is sent the Opener's Credential must be HTTPS, or on loopback")
	}
	if s.anonymous = authorize == nil; !s.anonymous {
		s.options.PerRetryPolicies = []policy.Policy{authorize}
	}
	return s, err
}

func checkAccess(a stage.Access) error {
	switch {
	case a.Credentials.KeyID != "" || a.Credentials.SecretKey != "":
		return errors.New("an access key is of no use on Azure; give a SAS as the credentials' Token")
	case a.Role != "" || a.ExternalID != "":
		return errors.New("a role or an external id is of no use on Azure; give a SAS or a tenant")
	case a.Encryption != "" || a.KMSKey != "":
		return errors.New("an encryption type or key cannot be chosen on Azure, where the account or container sets it")
	case a.ACL != "":
		return errors.New("an ACL cannot be set on Azure")
	}
	return nil
}
