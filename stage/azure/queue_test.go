package azure_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/cloudtest/azurite"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/azure"
)

func receive(t *testing.T, queue stage.Subscription) (d stage.Delivery) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for err := error(nil); d.Ack == nil; {
		d, err = queue.Receive(ctx, true)
		laketest.Check(t, err)
	}
	return d
}

func TestAStaleReceiptIsHarmless(t *testing.T) {
	c := azurite.New(t)
	c.Announce("a.csv")
	queue := openQueue(t, azure.WithLeaseSeconds(1), c.Address, withSAS("", c.Access.Credentials.Token))
	lapsed, current := receive(t, queue), receive(t, queue)
	laketest.Equal(t, current.Events[0], stage.Event{Path: c.URL + "a.csv", Complete: true})
	laketest.Check(t, lapsed.Ack(t.Context()))
	laketest.Equal(t, c.Outstanding(), 1)
	for range 2 {
		laketest.Check(t, current.Ack(t.Context()))
		laketest.Equal(t, c.Outstanding(), 0)
	}
}

func TestFewMessagesAreHeld(t *testing.T) {
	c := azurite.New(t)
	for n := range 35 {
		c.Announce(fmt.Sprint(n))
	}
	// The endpoint stands for the host of a real queue's URL.
	endpoint, name, _ := strings.Cut(c.Address, "/acct/")
	d := receive(t, openQueue(t, azure.Opener{}, "https://acct.queue.example/"+name, withSAS(endpoint, c.Access.Credentials.Token)))
	laketest.Equal(t, fmt.Sprint(len(d.Events), d.Backlog), "32 3")
	laketest.Check(t, d.Ack(t.Context()))
	laketest.Equal(t, c.Outstanding(), 3)
}

func TestOneBadEventLosesNoOther(t *testing.T) {
	a := azurite.NewAccount(t)
	a.Send("[7," + created("PutBlob", files+"a", "a") + "]")
	d := receive(t, openQueue(t, azure.Opener{}, a.Address, withSAS("", a.Access.Credentials.Token)))
	laketest.Equal(t, fmt.Sprint(len(d.Events), len(d.Unreadable)), "1 1")
}

func TestDeletesAreAtOnceAndTheirFaultsShow(t *testing.T) {
	const messages = 5
	var arrived sync.WaitGroup
	arrived.Add(messages)
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodDelete {
			fmt.Fprint(w, "<QueueMessagesList>", strings.Repeat("<QueueMessage><MessageId>1</MessageId></QueueMessage>", messages), "</QueueMessagesList>")
			return
		}
		arrived.Done()
		arrived.Wait()
		refusal(http.StatusForbidden, "AuthorizationPermissionMismatch")(w, r)
	})
	d := receive(t, openQueue(t, azure.Opener{}, endpoint+"/acct/events", withSAS("", mockSAS)))
	laketest.Equal(t, len(d.Unreadable), messages)
	laketest.Is(t, d.Ack(t.Context()), stage.ErrDenied)
}

// pipeline is a lake whose pipe loads the account's folder into t.
func pipeline(t *testing.T, a *azurite.Account) *laketest.Lake {
	l := laketest.Open(t, "", penstock.Options{Backends: []stage.Opener{a.Opener}}).Define("n INT")
	rows, err := l.Exec(t.Context(), fmt.Sprintf(`CREATE NOTIFICATION INTEGRATION events TYPE = QUEUE ENABLED = TRUE %s;
		CREATE STAGE landing URL = '%s' ENDPOINT = '%s' %s;
		CREATE PIPE p AUTO_INGEST = TRUE INTEGRATION = 'EVENTS' AS COPY INTO t FROM @landing`, a.Queue, a.URL, a.Access.Endpoint, a.Credentials))
	laketest.Check(t, err)
	rows.Release()
	return l
}

func upload(t *testing.T, a *azurite.Account, path, content string) {
	t.Helper()
	laketest.Check(t, laketest.Err(a.Container.NewBlockBlobClient(path).UploadBuffer(t.Context(), []byte(content), nil)))
}

// The emulator cannot rename, so the files are put where a rename would leave them.
func TestRenamedFilesAndFoldersLoad(t *testing.T) {
	a := azurite.NewAccount(t)
	l := pipeline(t, a)
	for n, path := range []string{"in/day 1/a.csv", "in/day 1/deep/b.csv", "in/day 10/c.csv", "in/d.csv"} {
		upload(t, a, path, fmt.Sprintln(n))
	}
	loaded := func() string {
		laketest.Check(t, l.Drain(t.Context()))
		laketest.Equal(t, a.Outstanding(), 0)
		rows, err := l.Exec(t.Context(), "SELECT n FROM t ORDER BY n")
		laketest.Check(t, err)
		return laketest.Drain(t, rows)
	}
	a.SendEvent("BlobCreated", "CreateFile", "url", "in/d.csv")
	a.SendEvent("DirectoryRenamed", "RenameDirectory", "destinationUrl", "in/day 1")
	laketest.Equal(t, loaded(), "0 1")
	a.SendEvent("BlobRenamed", "RenameFile", "destinationUrl", "in/d.csv")
	laketest.Equal(t, loaded(), "0 1 3")
	a.SendEvent("DirectoryRenamed", "RenameDirectory", "destinationUrl", "in")
	laketest.Equal(t, loaded(), "0 1 2 3")
}

func TestAnEncodedOrLiteralNameLoadsOnce(t *testing.T) {
	a := azurite.NewAccount(t)
	l := pipeline(t, a)
	upload(t, a, "in/a b.csv", "1")
	upload(t, a, "in/c%20d.csv", "1")
	for _, name := range []string{"a%20b.csv", "c%20d.csv"} {
		a.Send(created("PutBlob", "https"+strings.TrimPrefix(a.URL, "azure")+name, ""))
	}
	laketest.Check(t, l.Drain(t.Context()))
	laketest.Equal(t, l.Rows(), "1 1")
}

func TestCloseLeavesNoGoroutine(t *testing.T) {
	a := azurite.NewAccount(t)
	upload(t, a, "in/a.csv", "1")
	a.Announce("a.csv")
	checkLeaks := leaktest.Watch(t)
	l := pipeline(t, a)
	laketest.Check(t, l.Drain(t.Context()))
	laketest.Equal(t, l.Rows(), "1")
	laketest.Check(t, l.Close())
	checkLeaks()
}
