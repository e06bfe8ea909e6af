package gcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/penstock/penstock/internal/endpoint"
)

const (
	pubSubHost = "pubsub.googleapis.com"
	// mostMessages are few enough to be queued within the shortest lease, of 10 seconds.
	mostMessages = 64
	// longWait is also how long any call may take.
	longWait  = 20 * time.Second
	shortWait = 250 * time.Millisecond
)

// newConn connects only at the first call. The SDK's own dialer is not used, since it
// looks for default credentials and asks the metadata server about DirectPath.
func newConn(address string) (*grpc.ClientConn, error) {
	u, err := endpoint.Parse(cmp.Or(address, pubSubHost))
	if err != nil {
		return nil, err
	}
	if u.Path != "" {
		return nil, errors.New("an endpoint of Pub/Sub has no path")
	}
	security, port := credentials.NewTLS(nil), "443"
	isLoopback := strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
	if u.Scheme == "http" || isLoopback && !strings.Contains(address, "://") {
		security, port = insecure.NewCredentials(), "80"
	}
	retries := fmt.Sprintf(`{"methodConfig": [{"name": [{}], "retryPolicy": {"maxAttempts": %d, "initialBackoff": "%gs", "maxBackoff": "%gs",
		"backoffMultiplier": 2, "retryableStatusCodes": ["UNAVAILABLE", "INTERNAL", "ABORTED", "RESOURCE_EXHAUSTED"]}}]}`,
		mostAttempts, firstPause.Seconds(), longestPause.Seconds())
	// Connecting gives up before a pull does, so that a server out of reach does not pass for an empty queue.
	reconnect := grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: longWait / 2}
	reconnect.Backoff.MaxDelay = 5 * time.Second
	return grpc.NewClient("dns:///"+net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)),
		grpc.WithTransportCredentials(security), grpc.WithConnectParams(reconnect),
		grpc.WithDisableServiceConfig(), grpc.WithDefaultServiceConfig(retries),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 5 * time.Minute}), // servers hang up on more pings
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))         // or one large message would block the rest
}

// mailbox is a cloud.Mailbox on unary calls, which hold no message between them.
type mailbox struct {
	name        string
	conn        *grpc.ClientConn
	who         *identity
	tokenClient *http.Client
}

func (m *mailbox) call(ctx context.Context, limit time.Duration, do func(context.Context, pubsubpb.SubscriberClient) error) error {
	headers := metadata.Pairs("x-goog-request-params", "subscription="+url.QueryEscape(m.name))
	if err := m.who.authorize(ctx, func(name, value string) { headers.Set(name, value) }); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(metadata.NewOutgoingContext(ctx, headers), limit)
	defer cancel()
	return do(ctx, pubsubpb.NewSubscriberClient(m.conn))
}

func (m *mailbox) Pull(ctx context.Context, wait bool) ([]message, error) {
	limit := longWait
	if !wait {
		// This shows that the service answers. It may give nothing though messages wait, so a short wait follows.
		if messages, err := m.pull(ctx, longWait, true); err != nil || len(messages) > 0 {
			return messages, fault(ctx, err)
		}
		limit = shortWait
	}
	messages, err := m.pull(ctx, limit, false)
	if status.Code(err) == codes.DeadlineExceeded {
		return nil, ctx.Err()
	}
	return messages, fault(ctx, err)
}

func (m *mailbox) pull(ctx context.Context, limit time.Duration, atOnce bool) (messages []message, err error) {
	request := &pubsubpb.PullRequest{Subscription: m.name, MaxMessages: mostMessages, ReturnImmediately: atOnce}
	err = m.call(ctx, limit, func(ctx context.Context, client pubsubpb.SubscriberClient) error {
		response, err := client.Pull(ctx, request)
		for _, received := range response.GetReceivedMessages() {
			messages = append(messages, message{received})
		}
		return err
	})
	return messages, err
}

func (m *mailbox) Delete(ctx context.Context, messages []message) error {
	request := &pubsubpb.AcknowledgeRequest{Subscription: m.name}
	for _, one := range messages {
		request.AckIds = append(request.AckIds, one.GetAckId())
	}
	err := m.call(ctx, longWait, func(ctx context.Context, client pubsubpb.SubscriberClient) error {
		_, err := client.Acknowledge(ctx, request)
		return err
	})
	if status.Code(err) == codes.InvalidArgument {
		return nil // so a subscription with exactly-once delivery answers an expired id, whose message comes again
	}
	return fault(ctx, err)
}

// Backlog is known only to Cloud Monitoring.
func (*mailbox) Backlog(context.Context) (int, error) { return 0, nil }

func (m *mailbox) Close() error {
	m.tokenClient.CloseIdleConnections()
	return m.conn.Close()
}
