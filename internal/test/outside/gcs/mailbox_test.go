package gcs_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"cloud.google.com/go/pubsub/v2/pstest"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/outside/google"
	"github.com/penstock/penstock/stage"
)

// onPull answers pulls in the fake's place, but those for which it returns two nils.
type onPull func(*pubsubpb.PullRequest) (*pubsubpb.PullResponse, error)

func (f onPull) React(request any) (bool, any, error) {
	response, err := f(request.(*pubsubpb.PullRequest))
	return response != nil || err != nil, response, err
}

func startWith(t *testing.T, f onPull) *google.Fakes {
	return google.Start(t, "bucket", pstest.ServerReactorOption{FuncName: "Pull", Reactor: f})
}

func TestMessages(t *testing.T) {
	f := google.Start(t, "bucket")
	queue := subscribe(t, f)
	const body = `{"kind": "storage#object", "bucket": "bb", "name": "from/body", "size": "3"}`
	for _, c := range []struct{ name, kind, bucket, object, body, want string }{
		{"the attributes go first", "OBJECT_FINALIZE", "b", "in/a.csv", body, "gcs://b/in/a.csv"},
		{"no body", "OBJECT_FINALIZE", "b", "a", "", "gcs://b/a"},
		{"a bad body that is not needed", "OBJECT_FINALIZE", "b", "a", "{", "gcs://b/a"},
		{"nothing is decoded", "OBJECT_FINALIZE", "b", "dt=1/a b+c%2F%41 日本", "", "gcs://b/dt=1/a b+c%2F%41 日本"},
		{"the body's names", "OBJECT_FINALIZE", "", "", body, "gcs://bb/from/body"},
		{"the body's object", "OBJECT_FINALIZE", "b", "", body, "gcs://b/from/body"},
		{"a placeholder", "OBJECT_FINALIZE", "b", "folder/", "", "ignored"},
		{"a deletion", "OBJECT_DELETE", "b", "a", body, "ignored"},
		{"an old version", "OBJECT_ARCHIVE", "b", "a", body, "ignored"},
		{"new metadata", "OBJECT_METADATA_UPDATE", "b", "a", body, "ignored"},
		{"a body alone", "", "", "", body, "unreadable"},
		{"another service's", "hunter2", "b", "a", "", "unreadable"},
		{"no object", "OBJECT_FINALIZE", "b", "", "hunter2", "unreadable"},
		{"a name that is no string", "OBJECT_FINALIZE", "", "", `{"bucket": "b", "name": 1}`, "unreadable"},
		{"a bucket with a path", "OBJECT_FINALIZE", "b/in", "a", "", "unreadable"},
		{"above gRPC's usual limit", "", "", "", strings.Repeat("x", 9<<20), "unreadable"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f.Publish([]byte(c.body), map[string]string{"eventType": c.kind, "bucketId": c.bucket, "objectId": c.object})
			d := receive(t, queue)
			got := strings.Repeat("ignored", d.Ignored) + strings.Repeat("unreadable", len(d.Unreadable))
			for _, event := range d.Events {
				got += event.Path
				laketest.Equal(t, event, stage.Event{Path: event.Path, Complete: true})
			}
			laketest.Equal(t, got, c.want)
			laketest.Equal(t, strings.Contains(fmt.Sprint(d.Unreadable), "hunter2"), false)
			laketest.Equal(t, f.Outstanding(), 1)
			laketest.Check(t, d.Ack(t.Context()))
			laketest.Equal(t, f.Outstanding(), 0)
		})
	}
}

func TestExpiredAckIDsAreHarmless(t *testing.T) {
	f := google.Start(t, "bucket")
	queue := subscribe(t, f)
	f.Announce("a")
	stale := receive(t, queue)
	f.PubSub.SetTimeNowFunc(func() time.Time { return time.Now().Add(2 * time.Minute) })
	again := receive(t, queue)
	laketest.Equal(t, fmt.Sprint(again.Events), fmt.Sprint(stale.Events))
	laketest.Check(t, stale.Ack(t.Context()))
	laketest.Equal(t, f.Outstanding(), 1)
	laketest.Check(t, errors.Join(again.Ack(t.Context()), again.Ack(t.Context())))
	laketest.Equal(t, f.Outstanding(), 0)

	// A subscription with exactly-once delivery refuses them, which is told from a real refusal.
	for code, want := range map[codes.Code]error{codes.InvalidArgument: nil, codes.PermissionDenied: stage.ErrDenied} {
		f := google.Start(t, "bucket", pstest.WithErrorInjection("Acknowledge", code, "refused"))
		f.Announce("a")
		laketest.Is(t, receive(t, subscribe(t, f)).Ack(t.Context()), want)
	}
}

func TestFaultsOfAPull(t *testing.T) {
	for _, c := range []struct {
		code     codes.Code
		want     error
		attempts int64
	}{
		{codes.PermissionDenied, stage.ErrDenied, 1}, {codes.Unauthenticated, stage.ErrDenied, 1},
		{codes.Unavailable, stage.ErrTransient, 3}, {codes.Internal, stage.ErrTransient, 3}, {codes.DeadlineExceeded, stage.ErrTransient, 1},
		{codes.NotFound, nil, 1}, {codes.FailedPrecondition, nil, 1},
	} {
		var attempts atomic.Int64
		f := startWith(t, func(*pubsubpb.PullRequest) (*pubsubpb.PullResponse, error) {
			attempts.Add(1)
			return nil, status.Error(c.code, "the reason")
		})
		_, err := subscribe(t, f).Receive(t.Context(), false)
		laketest.Says(t, err, "the reason")
		laketest.Equal(t, errors.Unwrap(err), c.want)
		laketest.Equal(t, attempts.Load(), c.attempts)
	}
}

func TestAThrottledPullIsWaitedOut(t *testing.T) {
	var attempts atomic.Int64
	f := startWith(t, func(*pubsubpb.PullRequest) (*pubsubpb.PullResponse, error) {
		if attempts.Add(1) <= 4 { // gRPC makes three
			return nil, status.Error(codes.ResourceExhausted, "over the quota")
		}
		return &pubsubpb.PullResponse{ReceivedMessages: []*pubsubpb.ReceivedMessage{{}}}, nil
	})
	laketest.Equal(t, len(receive(t, subscribe(t, f)).Unreadable), 1)
}

func TestAnEmptyAnswerAtOnceIsNotBelieved(t *testing.T) {
	f := startWith(t, func(r *pubsubpb.PullRequest) (*pubsubpb.PullResponse, error) {
		if r.ReturnImmediately { //nolint:staticcheck // It is what the pull sends.
			return &pubsubpb.PullResponse{}, nil
		}
		return nil, nil
	})
	queue := subscribe(t, f)
	laketest.Equal(t, len(receive(t, queue).Events), 0)
	f.Announce("a")
	laketest.Equal(t, len(receive(t, queue).Events), 1)
}

func TestAWaitThatRunsOutIsNoFault(t *testing.T) {
	f := startWith(t, func(*pubsubpb.PullRequest) (*pubsubpb.PullResponse, error) {
		return nil, status.Error(codes.DeadlineExceeded, "nothing came")
	})
	d, err := subscribe(t, f).Receive(t.Context(), true)
	laketest.Check(t, err)
	laketest.Equal(t, len(d.Events), 0)
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f := startWith(t, func(*pubsubpb.PullRequest) (*pubsubpb.PullResponse, error) {
		cancel()
		return nil, nil
	})
	laketest.Is(t, laketest.Err(subscribe(t, f).Receive(ctx, true)), context.Canceled)
}
