package gcs_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/gcs"
)

type tokenFunc func() (*auth.Token, error)

func (f tokenFunc) Token(context.Context) (*auth.Token, error) { return f() }

func credentialsOf(token string, err error) *auth.Credentials {
	return auth.NewCredentials(&auth.CredentialsOptions{
		TokenProvider:          tokenFunc(func() (*auth.Token, error) { return &auth.Token{Value: token}, err }),
		QuotaProjectIDProvider: auth.CredentialsPropertyFunc(func(context.Context) (string, error) { return "payer", nil }),
	})
}

// network answers every request with an empty listing, and opens no socket.
type network struct{ seen []string }

func (n *network) RoundTrip(r *http.Request) (*http.Response, error) {
	n.seen = append(n.seen, fmt.Sprintf("%s://%s|%s|%s", r.URL.Scheme, r.URL.Host, r.Header.Get("Authorization"), r.Header.Get("X-Goog-User-Project")))
	w := httptest.NewRecorder()
	fmt.Fprint(w, "{}")
	return w.Result(), nil
}

func list(ctx context.Context, backend stage.Backend) error {
	_, _, err := backend.List(ctx, "", "")
	return err
}

func TestWhichCredentialsGoWhere(t *testing.T) {
	own, given := gcs.Opener{Credentials: credentialsOf("own", nil)}, stage.Credentials{Token: "given"}
	for _, c := range []struct {
		opener gcs.Opener
		access stage.Access
		want   string
		looks  int
	}{
		{gcs.Opener{}, stage.Access{}, "https://storage.googleapis.com|Bearer default|payer", 1},
		{own, stage.Access{}, "https://storage.googleapis.com|Bearer own|payer", 0},
		{own, stage.Access{Credentials: given}, "https://storage.googleapis.com|Bearer given|", 0},
		{gcs.Opener{}, stage.Access{Endpoint: "127.0.0.1:1"}, "https://127.0.0.1:1||", 0},
		{own, stage.Access{Endpoint: "http://127.0.0.1:1"}, "http://127.0.0.1:1||", 0},
		{own, stage.Access{Endpoint: "http://127.0.0.1:1/storage/v1/", Credentials: given}, "http://127.0.0.1:1|Bearer given|", 0},
	} {
		n, looks := &network{}, 0
		backend, err := c.opener.OpenOver(t.Context(), n, func() (*auth.Credentials, error) { looks++; return credentialsOf("default", nil), nil }, c.access)
		laketest.Check(t, err)
		laketest.Equal(t, looks+len(n.seen), 0)
		laketest.Check(t, errors.Join(list(t.Context(), backend), list(t.Context(), backend)))
		laketest.Equal(t, strings.Join(n.seen, " "), c.want+" "+c.want)
		laketest.Equal(t, looks, c.looks)
	}
}

func TestLackingCredentialsIsDeniedUntilThereAreSome(t *testing.T) {
	n, lack := &network{}, errors.New("none were found")
	backend, err := gcs.Opener{}.OpenOver(t.Context(), n, func() (*auth.Credentials, error) { return credentialsOf("late", nil), lack }, stage.Access{})
	laketest.Check(t, err)
	for _, err := range []error{list(t.Context(), backend), laketest.Err(stage.New("s", "gcs://bucket/", backend).Put(t.Context(), "a", strings.NewReader("a")))} {
		laketest.Is(t, err, stage.ErrDenied)
		laketest.Says(t, err, "access denied: there are no Google credentials")
	}
	lack = nil
	laketest.Check(t, list(t.Context(), backend))
	laketest.Equal(t, strings.Join(n.seen, " "), "https://storage.googleapis.com|Bearer late|payer")
}

func TestFaultsOfTheTokenService(t *testing.T) {
	answer := func(status int) error { return &auth.Error{Response: &http.Response{StatusCode: status}} }
	for credentials, want := range map[*auth.Credentials]error{
		credentialsOf("", answer(http.StatusBadRequest)):                         stage.ErrDenied,
		credentialsOf("", answer(http.StatusServiceUnavailable)):                 stage.ErrTransient,
		credentialsOf("", &net.OpError{Op: "dial", Err: errors.New("no route")}): stage.ErrTransient,
		{}: stage.ErrDenied,
	} {
		n := &network{}
		backend, err := gcs.Opener{}.OpenOver(t.Context(), n, func() (*auth.Credentials, error) { return credentials, nil }, stage.Access{})
		laketest.Check(t, err)
		laketest.Is(t, list(t.Context(), backend), want)
		laketest.Equal(t, len(n.seen), 0)
	}
}

// subscriber notes the headers of a pull.
type subscriber struct {
	pubsubpb.UnimplementedSubscriberServer
	seen chan metadata.MD
}

func (s *subscriber) Pull(ctx context.Context, _ *pubsubpb.PullRequest) (*pubsubpb.PullResponse, error) {
	headers, _ := metadata.FromIncomingContext(ctx)
	s.seen <- headers
	return &pubsubpb.PullResponse{ReceivedMessages: []*pubsubpb.ReceivedMessage{{}}}, nil
}

func serve(t *testing.T, handle http.HandlerFunc) (url string) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

// The environment points the default credentials and the metadata server at a trap.
func TestAnEndpointGetsItsTokenOrNothing(t *testing.T) {
	trap := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a request for %s", r.URL) })
	file := filepath.Join(t.TempDir(), "credentials.json")
	laketest.Check(t, os.WriteFile(file, fmt.Appendf(nil, `{"type": "external_account", "audience": "a", "subject_token_type": "t",
		"token_url": %q, "credential_source": {"url": %[1]q}}`, trap), 0o600))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
	for _, name := range []string{"GCE_METADATA_HOST", "PUBSUB_EMULATOR_HOST"} {
		t.Setenv(name, strings.TrimPrefix(trap, "http://"))
	}

	var header atomic.Value
	storage := serve(t, func(w http.ResponseWriter, r *http.Request) {
		header.Store(r.URL.Path + " " + r.Header.Get("Authorization"))
		fmt.Fprint(w, "{}")
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	laketest.Check(t, err)
	server, mock := grpc.NewServer(), &subscriber{seen: make(chan metadata.MD, 1)}
	pubsubpb.RegisterSubscriberServer(server, mock)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	ctx, address := t.Context(), listener.Addr().String()
	for _, opener := range []gcs.Opener{{}, {Credentials: credentialsOf("own", nil)}} {
		for token, want := range map[string]string{"": "", "given": "Bearer given"} {
			for _, endpoint := range []string{storage, storage + "/storage/v1/"} {
				backend, err := opener.Open(ctx, "gcs://bucket", stage.Access{Endpoint: endpoint, Credentials: stage.Credentials{Token: token}})
				laketest.Check(t, err)
				laketest.Check(t, list(ctx, backend))
				laketest.Equal(t, header.Swap("").(string), "/storage/v1/b/bucket/o "+want)
			}
			for _, endpoint := range []string{address, "http://" + address} {
				queue, err := opener.OpenQueue(ctx, "projects/p/subscriptions/s", stage.Access{Endpoint: endpoint, Credentials: stage.Credentials{Token: token}})
				laketest.Check(t, err)
				laketest.Check(t, laketest.Err(queue.Receive(ctx, false)))
				laketest.Check(t, queue.Close())
				headers := <-mock.seen
				laketest.Equal(t, strings.Join(headers["authorization"], ""), want)
				laketest.Equal(t, strings.Join(headers["x-goog-request-params"], ""), "subscription=projects%2Fp%2Fsubscriptions%2Fs")
			}
		}
	}

	queue, err := gcs.Opener{}.OpenQueue(ctx, "projects/p/subscriptions/s", stage.Access{Endpoint: "https://" + address})
	laketest.Check(t, err)
	laketest.Says(t, laketest.Err(queue.Receive(ctx, false)), "handshake")
	laketest.Check(t, queue.Close())
	laketest.Equal(t, len(mock.seen), 0)
}
