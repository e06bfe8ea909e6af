package pipe_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func TestANotificationIsOfferedUntilItIsAccepted(t *testing.T) {
	r := newRig(t, t.TempDir()).create(pipe.Copy{OnError: pipe.Continue})
	r.send("good", "1")
	r.send("partial", "2\noops")
	r.refusal = errors.New("the pager is down")
	laketest.Is(t, r.p.Drain(t.Context()), r.refusal)
	laketest.Equal(t, r.status().Undelivered, 1)
	r.refusal = nil
	r.reopen()
	r.drainTo("1 2")
	r.drainTo("1 2")
	laketest.Equal(t, r.status().Undelivered, 0)

	if len(r.notices) != 2 || !reflect.DeepEqual(r.notices[0], r.notices[1]) {
		t.Fatalf("got %+v, want one notification twice", r.notices)
	}
	n := r.notices[0]
	contains(t, n.Messages[0].FirstError, "oops")
	laketest.Equal(t, len(n.MessageID), 36)
	laketest.Equal(t, len(n.AccountName), 36)
	n.MessageID, n.AccountName, n.Messages[0].FirstError = "id", "lake", "why"
	text, err := json.Marshal(n)
	r.ok(err)
	laketest.Equal(t, string(text), `{"version":"1.0","messageId":"id","messageType":"INGEST_FAILED_FILE","timestamp":"2025-03-01T12:00:00Z",`+
		`"accountName":"lake","pipeName":"PENSTOCK.PUBLIC.p","tableName":"PENSTOCK.PUBLIC.t","stageLocation":"test://",`+
		`"messages":[{"fileName":"partial","firstError":"why"}]}`)
}

func TestRunOffersARefusedNotificationWithBackoff(t *testing.T) {
	bubble(t, pipe.Copy{}, pipe.Options{}, func(r *rig) {
		r.refusal = errors.New("the pager is down")
		r.run()
		r.send("bad", "x")
		r.pass(6 * time.Second)
		r.told("bad bad bad")
		r.mu.Lock()
		r.refusal = nil
		r.mu.Unlock()
		r.pass(10 * time.Second)
		r.told("bad")
	})
}
