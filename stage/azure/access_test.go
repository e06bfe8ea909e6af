package azure_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/penstock/penstock/internal/test/cloudtest/azurite"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/azure"
)

// credential gives tokens that say what they were asked for.
type credential struct {
	err   error
	asked atomic.Int64
}

func (c *credential) GetToken(_ context.Context, o policy.TokenRequestOptions) (azcore.AccessToken, error) {
	c.asked.Add(1)
	return azcore.AccessToken{Token: fmt.Sprint(o.TenantID, o.Scopes), ExpiresOn: time.Now().Add(time.Hour)}, c.err
}

// recorder is an empty service that notes the last request.
func recorder(t *testing.T) (endpoint string, last *atomic.Pointer[http.Request]) {
	last = new(atomic.Pointer[http.Request])
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		last.Store(r)
		fmt.Fprint(w, "<EnumerationResults><Blobs/></EnumerationResults>")
	}), last
}

func TestWhatRequestsCarry(t *testing.T) {
	endpoint, last := recorder(t)
	for name, c := range map[string]struct {
		access             stage.Access
		authorization, sig string
		asked              int64
	}{
		"TheTenantsToken":        {stage.Access{Tenant: "contoso"}, "Bearer contoso[https://storage.azure.com/.default]", "", 2},
		"TheSASBeforeAToken":     {withSAS("", "?"+mockSAS), "", secret, 0},
		"ADecodedSAS":            {withSAS("", " sv=1&sig=a+b/c=\n"), "", "a+b/c=", 0},
		"NoTokenToAnAccessPoint": {stage.Access{Endpoint: endpoint, Tenant: "contoso"}, "", "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			tokens := &credential{}
			opener := azure.Opener{Credential: tokens, BlobEndpoint: endpoint, QueueEndpoint: endpoint}
			last.Store(nil)
			backend, queue := open(t, opener, mockURL, c.access), openQueue(t, opener, endpoint+"/acct/events", c.access)
			laketest.Equal(t, last.Load() == nil && tokens.asked.Load() == 0, true)
			check := func(path string, err error) {
				laketest.Check(t, err)
				r := last.Load()
				laketest.Equal(t, r.URL.Path, path)
				laketest.Equal(t, r.Header.Get("Authorization"), c.authorization)
				laketest.Equal(t, r.URL.Query().Get("sig"), c.sig)
				laketest.Equal(t, strings.Contains(r.UserAgent(), "azsdk"), false)
			}
			for range 2 {
				check("/acct/files", listErr(t, backend))
				check("/acct/events/messages", laketest.Err(queue.Receive(t.Context(), false)))
			}
			laketest.Equal(t, tokens.asked.Load(), c.asked)
		})
	}
}

func TestAQueuesOwnURLGetsNoToken(t *testing.T) {
	endpoint, last := recorder(t)
	queue := openQueue(t, azure.Opener{Credential: &credential{}}, endpoint+"/acct/events", stage.Access{Tenant: "contoso"})
	laketest.Check(t, laketest.Err(queue.Receive(t.Context(), false)))
	laketest.Equal(t, last.Load().Header.Get("Authorization"), "")
}

func TestWhichHostsGetTokens(t *testing.T) {
	opener := azure.Opener{Credential: &credential{}}
	for home, want := range map[string]bool{
		"https://acct.blob.core.windows.net": true, "https://acct.queue.core.windows.net:443": true,
		"https://acct.blob.core.usgovcloudapi.net": true, "https://acct.queue.core.chinacloudapi.cn": true,
		"https://acct.z12.blob.storage.azure.net": true, "https://acct.privatelink.blob.core.windows.net": true,
		"http://acct.queue.core.windows.net": false, "https://acct.queue.core.windows.net:8443": false,
		"https://acct.blob.core.windows.net.example": false, "https://acct.blob.example": false,
		"https://acct.web.core.windows.net": false, "https://127.0.0.1": false,
	} {
		address, authorized, err := opener.Route(home, stage.Access{})
		laketest.Check(t, err)
		laketest.Equal(t, fmt.Sprintln(address, authorized), fmt.Sprintln(home, want))
	}
}

func TestEndpoints(t *testing.T) {
	const home = "https://acct.blob.core.windows.net"
	for endpoint, want := range map[string]string{
		"http://127.0.0.1:1": "http://127.0.0.1:1/acct", "http://127.0.0.1:1/other/": "http://127.0.0.1:1/other",
		"http://localhost:1/": "http://localhost:1/acct", "http://[::1]:1": "http://[::1]:1/acct", "files.example": "https://files.example",
	} {
		// Neither kind of endpoint can reach the default chain.
		for opener, access := range map[azure.Opener]stage.Access{{}: {Endpoint: endpoint}, {BlobEndpoint: endpoint}: {}} {
			address, authorized, err := opener.Route(home, access)
			laketest.Check(t, err)
			laketest.Equal(t, fmt.Sprintln(address, authorized), fmt.Sprintln(want, false))
		}
	}
	_, _, err := azure.Opener{Credential: &credential{}, BlobEndpoint: "http://files.example"}.Route(home, stage.Access{})
	laketest.Says(t, err, "must be HTTPS")
}

func TestACredentialThatFails(t *testing.T) {
	endpoint, last := recorder(t)
	authority := func(status int) error {
		return &azidentity.AuthenticationFailedError{RawResponse: &http.Response{StatusCode: status, Body: http.NoBody}}
	}
	for cause, want := range map[error]error{
		azidentity.NewCredentialUnavailableError("nobody is logged in"): stage.ErrDenied,
		authority(http.StatusBadRequest):                                stage.ErrDenied,
		authority(http.StatusServiceUnavailable):                        stage.ErrTransient,
		&net.OpError{Op: "dial", Err: errors.New("refused")}:            stage.ErrTransient,
	} {
		err := listErr(t, open(t, azure.Opener{Credential: &credential{err: cause}, BlobEndpoint: endpoint}, mockURL, stage.Access{}))
		laketest.Is(t, err, want)
		laketest.Says(t, err, "no Azure credential gave a token")
	}
	laketest.Equal(t, last.Load(), nil)
}

func TestARejectedTokenIsDenied(t *testing.T) {
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("WWW-Authenticate", "Bearer authorization_uri=x")
		refusal(http.StatusUnauthorized, "InvalidAuthenticationInfo")(w, r)
	})
	laketest.Is(t, listErr(t, open(t, azure.Opener{Credential: &credential{}, BlobEndpoint: endpoint}, mockURL, stage.Access{})), stage.ErrDenied)
}

func TestAWrongOrMissingSASIsDenied(t *testing.T) {
	c := azurite.New(t)
	wrong, err := url.ParseQuery(c.Access.Credentials.Token)
	laketest.Check(t, err)
	wrong.Set("sig", secret)
	for _, sas := range []string{wrong.Encode(), ""} {
		backend, queue := open(t, c.Opener, c.URL, withSAS(c.Access.Endpoint, sas)), openQueue(t, azure.Opener{}, c.Address, withSAS("", sas))
		for _, err := range []error{
			listErr(t, backend), laketest.Err(backend.Stat(t.Context(), "a")), laketest.Err(put(t, backend, "a", stage.IfAbsent, nil)),
			laketest.Err(queue.Receive(t.Context(), false)),
		} {
			laketest.Is(t, err, stage.ErrDenied)
			wantNoSecret(t, err)
			laketest.Equal(t, strings.Contains(err.Error(), "had no credentials"), sas == "")
		}
	}
}

func TestRefusedAtOnce(t *testing.T) {
	ctx, opener := t.Context(), azure.Opener{}
	for access, want := range map[stage.Access]string{
		{Credentials: stage.Credentials{KeyID: "id", SecretKey: secret}}:       "access key",
		{Credentials: stage.Credentials{Token: mockSAS, Endpoint: "own.test"}}: "another endpoint",
		{Role: "arn"}: "role", {Encryption: "AWS_SSE_S3"}: "encryption", {ACL: "private"}: "ACL",
		{Endpoint: "http://127.0.0.1:1?" + mockSAS}:     "endpoint",
		withSAS("", secret):                             "not a SAS",
		withSAS("", "https://files.example/a?"+mockSAS): "not a SAS",
	} {
		if access.Endpoint == "" {
			access.Endpoint = "http://127.0.0.1:1"
		}
		for _, err := range []error{
			laketest.Err(opener.Open(ctx, mockURL, access)), laketest.Err(opener.OpenQueue(ctx, "http://127.0.0.1:1/acct/events", access)),
		} {
			laketest.Says(t, err, want)
			wantNoSecret(t, err)
		}
	}
	access := stage.Access{Endpoint: "http://127.0.0.1:1"}
	for _, location := range []string{
		"azure://acct.blob.core.windows.net", "azure://acct/files/", "azure://acct.dfs.core.windows.net/files/", "azure://Acct.blob.core.windows.net/files/",
		"azure://acct.blob.core.windows.net/../", "azure://acct.blob.core.windows.net/files?" + mockSAS, "s3://acct.blob.core.windows.net/files/",
	} {
		_, err := opener.Open(ctx, location, access)
		laketest.Is(t, err, stage.ErrInvalidPath)
		wantNoSecret(t, err)
	}
	for _, address := range []string{
		"", "https://acct.queue.core.windows.net", "https://acct.queue.core.windows.net/events/messages", "ftp://127.0.0.1/events",
		"https://acct.queue.core.windows.net/events?" + mockSAS,
	} {
		_, err := opener.OpenQueue(ctx, address, access)
		laketest.Says(t, err, "the URL of an Azure queue")
		wantNoSecret(t, err)
	}
}
