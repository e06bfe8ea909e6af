package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/penstock/penstock/internal/endpoint"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/internal/cloud"
)

// The partitions of AWS that have schemes of their own, as ARNs name them.
const govCloud, china = "aws-us-gov", "aws-cn"

// account is an Access that was checked, with what the Opener adds to it.
type account struct {
	opener    Opener
	access    stage.Access
	endpoint  *string
	region    string
	partition string
	// foreign says that the endpoint is not one that the program chose. A statement
	// can name any host, so that endpoint gets the Access's key or no credentials.
	foreign bool

	http       *http.Client
	tls        *tls.Config
	trustRoots sync.Once
}

func (o Opener) account(ctx context.Context, access stage.Access, partition string) (*account, error) {
	switch c := access.Credentials; {
	case c != (stage.Credentials{}) && (c.KeyID == "" || c.SecretKey == ""):
		return nil, errors.New("AWS credentials need both a key id and a secret key")
	case access.ExternalID != "" && access.Role == "":
		return nil, errors.New("an external id needs a role")
	case access.Tenant != "":
		return nil, errors.New("a tenant is Azure's, and does not go with AWS")
	}
	if err := endpoint.Check("", access); err != nil {
		return nil, err
	}
	a := &account{opener: o, access: access, region: o.Region, partition: partition, http: cloud.NewClient(), tls: &tls.Config{}}
	a.http.Transport.(*http.Transport).TLSClientConfig = a.tls
	if access.Role != "" {
		role, err := arn.Parse(access.Role)
		if err != nil {
			return nil, errors.New("a role must be an ARN, such as arn:aws:iam::123456789012:role/name")
		}
		a.partition = cmp.Or(partition, role.Partition)
	}
	u, err := endpoint.Parse(cmp.Or(access.Endpoint, o.ownEndpoint()))
	if err != nil {
		return nil, err
	}
	if u != nil {
		a.endpoint = aws.String(u.String())
	}
	a.foreign = access.Endpoint != "" && !endpoint.Same(access.Endpoint, o.ownEndpoint()) && !endpoint.IsTrusted(ctx)
	return a, nil
}

// ownEndpoint is the endpoint that the Opener's credentials are for. It is empty for AWS.
func (o Opener) ownEndpoint() string {
	if o.Endpoint == "" && o.Config != nil {
		return aws.ToString(o.Config.BaseEndpoint)
	}
	return o.Endpoint
}

func (a *account) hasKey() bool { return a.access.Credentials.KeyID != "" }

// withholdsCredentials reports whether requests go unsigned because the only
// credentials are the process's own.
func (a *account) withholdsCredentials() bool { return a.foreign && !a.hasKey() }

func (a *account) usesDefaults() bool { return a.opener.Config == nil && !a.hasKey() && !a.foreign }

// config returns the SDK's configuration, with the credentials from before any role.
func (a *account) config(ctx context.Context) (c aws.Config, err error) {
	if a.usesDefaults() {
		if c, err = a.loadDefaults(ctx); err != nil {
			return c, err
		}
	} else if a.opener.Config != nil {
		c = a.opener.Config.Copy()
	}
	if a.withholdsCredentials() {
		c.Credentials = aws.AnonymousCredentials{}
	}
	if key := a.access.Credentials; a.hasKey() {
		c.Credentials = credentials.NewStaticCredentialsProvider(key.KeyID, key.SecretKey, key.Token)
	}
	if c.Credentials == nil {
		return c, errors.New("Opener.Config has no Credentials")
	}
	if _, cached := c.Credentials.(*aws.CredentialsCache); !cached {
		c.Credentials = aws.NewCredentialsCache(c.Credentials)
	}
	c.HTTPClient = a.httpClient(c.HTTPClient)
	if c.Retryer == nil {
		c.Retryer = newRetryer
	}
	c.Region = regionIn(a.partition, cmp.Or(a.region, c.Region))
	return c, nil
}

// httpClient returns the client to use, given the configuration's.
func (a *account) httpClient(given aws.HTTPClient) aws.HTTPClient {
	switch given := given.(type) {
	case nil:
		return a.http
	case *http.Client:
		// Unlike the SDK's own client, this one would take a session token along a redirect.
		client := *given
		client.CheckRedirect = cloud.RefuseRedirect
		return &client
	}
	return given
}

func (a *account) loadDefaults(ctx context.Context) (aws.Config, error) {
	// The chain gets a client of the SDK's own kind, since no other takes a CA bundle.
	// Nothing can close its connections, so it keeps none.
	forChain := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.DisableKeepAlives = true })
	c, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(forChain), config.WithLogger(logging.Nop{}),
		config.WithDefaultRegion(regionIn(a.partition, a.region)))
	if loaded, ok := c.HTTPClient.(*awshttp.BuildableClient); ok && err == nil {
		a.trustRoots.Do(func() { a.tls.RootCAs = loaded.GetTransport().TLSClientConfig.RootCAs })
	}
	c.HTTPClient, c.RetryMaxAttempts = nil, 0
	return c, err
}

// regionIn returns the region if it can be in that partition, and else one that is.
func regionIn(partition, region string) string {
	switch {
	case partition == govCloud && !strings.HasPrefix(region, "us-gov-"):
		return "us-gov-west-1"
	case partition == china && !strings.HasPrefix(region, "cn-"):
		return "cn-north-1"
	}
	return cmp.Or(region, "us-east-1")
}

func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = 3
		o.RateLimiter = ratelimit.None // a hundred requests at once would use up the SDK's quota of retries
		o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(isTransient))
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			least := time.Duration(attempt) * 40 * time.Millisecond
			return least + rand.N(least+1), nil
		})
	})
}

func (a *account) newSTS(c aws.Config) *sts.Client {
	return sts.NewFromConfig(c, func(o *sts.Options) { o.BaseEndpoint = cmp.Or(a.endpoint, o.BaseEndpoint) })
}
