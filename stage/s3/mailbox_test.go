package s3_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/penstock/penstock/internal/test/cloudtest/moto"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

func openQueue(t *testing.T, opener s3.Opener, address string, access stage.Access) stage.Subscription {
	t.Helper()
	queue, err := opener.OpenQueue(t.Context(), address, access)
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, queue.Close()) })
	return queue
}

func receive(t *testing.T, queue stage.Subscription) stage.Delivery {
	t.Helper()
	delivery, err := queue.Receive(t.Context(), false)
	laketest.Check(t, err)
	return delivery
}

// mockQueue answers each action with its JSON, and denies the others.
func mockQueue(t *testing.T, answers map[string]string) (*mock, stage.Subscription) {
	m := newMock(t, func(w http.ResponseWriter, r request) {
		answer, ok := answers[strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS.")]
		if !ok {
			answer = `{"__type":"AccessDeniedException"}`
		}
		if strings.Contains(answer, "__type") {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, answer)
	})
	return m, openQueue(t, s3.Opener{}, queueURL, m.access())
}

func TestOnlyAQueueThatCountsNoneIsSampled(t *testing.T) {
	for attributes, want := range map[string]int{
		`{"Attributes":{"ApproximateNumberOfMessages":"0","ReceiveMessageWaitTimeSeconds":"0"}}`:  0,
		`{"Attributes":{"ApproximateNumberOfMessages":"0","ReceiveMessageWaitTimeSeconds":"20"}}`: 1,
		`{"Attributes":{"ApproximateNumberOfMessages":"1","ReceiveMessageWaitTimeSeconds":"0"}}`:  1,
		`{"__type":"AccessDeniedException"}`:                                                      1,
	} {
		m, queue := mockQueue(t, map[string]string{"GetQueueAttributes": attributes, "ReceiveMessage": "{}"})
		receive(t, queue)
		var poll struct{ WaitTimeSeconds, MaxNumberOfMessages int }
		laketest.Check(t, json.Unmarshal([]byte(m.take()[1].body), &poll))
		laketest.Equal(t, fmt.Sprint(poll), fmt.Sprintf("{%d 10}", want))
	}
}

func TestABacklogComesInLargeDeliveries(t *testing.T) {
	const files = 45
	a := moto.NewAccount(t)
	for n := range files {
		a.Announce(fmt.Sprint(n))
	}
	queue, seen := openQueue(t, s3.Opener{}, a.Address, a.Access), map[string]bool{}
	for d := receive(t, queue); d.Ack != nil; d = receive(t, queue) {
		if len(seen) == 0 && len(d.Events) <= 10 {
			t.Errorf("the first delivery has %d events", len(d.Events))
		}
		for _, event := range d.Events {
			seen[event.Path] = true
		}
		laketest.Check(t, d.Ack(t.Context()))
	}
	laketest.Equal(t, len(seen), files)
	laketest.Equal(t, a.Outstanding(), 0)
}

func TestALeaseThatRanOutIsHarmless(t *testing.T) {
	a := moto.NewAccount(t)
	a.SetLease(0)
	a.Announce("a")
	queue := openQueue(t, s3.Opener{}, a.Address, a.Access)
	stale, again := receive(t, queue), receive(t, queue)
	laketest.Equal(t, fmt.Sprint(len(stale.Events), stale.Ignored, len(again.Events)), "1 1 1")
	laketest.Check(t, errors.Join(stale.Ack(t.Context()), again.Ack(t.Context()), stale.Ack(t.Context())))
	laketest.Equal(t, a.Outstanding(), 0)
}

// The queue may not be counted here, either.
func TestOnlyAStaleReceiptMayFailToDelete(t *testing.T) {
	for failure, want := range map[string]error{
		`"Code":"ReceiptHandleIsInvalid","SenderFault":true`: nil,
		`"Code":"InvalidParameterValue","SenderFault":true`:  nil,
		`"Code":"InternalError","SenderFault":false`:         stage.ErrTransient,
		`"Code":"AccessDenied","SenderFault":true`:           stage.ErrDenied,
	} {
		_, queue := mockQueue(t, map[string]string{
			"ReceiveMessage":     `{"Messages":[{"MessageId":"1","ReceiptHandle":"r","Body":"?"}]}`,
			"DeleteMessageBatch": `{"Failed":[{"Id":"0",` + failure + `}]}`,
		})
		laketest.Is(t, receive(t, queue).Ack(t.Context()), want)
	}
}

func TestAThrottledQueueIsWaitedOut(t *testing.T) {
	var receives, deletes atomic.Int64
	m := newMock(t, func(w http.ResponseWriter, r request) {
		attempts := map[string]*atomic.Int64{"AmazonSQS.ReceiveMessage": &receives, "AmazonSQS.DeleteMessageBatch": &deletes}[r.Header.Get("X-Amz-Target")]
		if attempts != nil && attempts.Add(1) <= 4 { // the SDK makes three
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"__type":"RequestThrottled"}`)
			return
		}
		fmt.Fprint(w, `{"Messages":[{"MessageId":"1","ReceiptHandle":"r","Body":"?"}]}`)
	})
	laketest.Check(t, receive(t, openQueue(t, s3.Opener{}, queueURL, m.access())).Ack(t.Context()))
	laketest.Equal(t, fmt.Sprint(receives.Load(), deletes.Load()), "5 5")
}

func TestQueueFaults(t *testing.T) {
	for code, says := range map[string]string{
		"RequestTimeout": stage.ErrTransient.Error(), "AccessDeniedException": stage.ErrDenied.Error(), "QueueDoesNotExist": "QueueDoesNotExist",
	} {
		_, queue := mockQueue(t, map[string]string{"ReceiveMessage": `{"__type":"` + code + `"}`})
		laketest.Says(t, laketest.Err(queue.Receive(t.Context(), false)), says)
	}
	_, queue := mockQueue(t, map[string]string{"ReceiveMessage": `{"__type":"SignatureDoesNotMatch","message":"token:` + dummy.Token + `"}`})
	_, err := queue.Receive(t.Context(), false)
	laketest.Is(t, err, stage.ErrDenied)
	laketest.Equal(t, strings.Contains(err.Error(), dummy.Token), false)
}
