// Package azurite makes containers and queues on the emulator of Azure Storage.
package azurite

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azqueue/v2"
	"github.com/google/uuid"

	"github.com/penstock/penstock/internal/test/cloudtest"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/azure"
)

const (
	account = "acct"
	key     = "ZHVtbXlrZXk="
	tenant  = "00000000-0000-0000-0000-000000000001"
	folder  = "in/"
)

// Account is an empty container and an empty queue, which last until the test ends.
type Account struct {
	// Cloud is the folder "in/" of the container, and the queue.
	cloudtest.Cloud
	// Container is a client with every right.
	Container *container.Client

	t     *testing.T
	name  string // of both
	queue *azqueue.QueueClient
}

// New returns the Cloud of a new [Account].
func New(t *testing.T) cloudtest.Cloud {
	t.Helper()
	return NewAccount(t).Cloud
}

// NewAccount skips the test if the emulator is not there.
func NewAccount(t *testing.T) *Account {
	t.Helper()
	blobs := testenv.Server(t, "PENSTOCK_AZURITE_BLOB", "Azurite's blob service")
	queues := testenv.Server(t, "PENSTOCK_AZURITE_QUEUE", "Azurite's queue service")
	a := &Account{t: t, name: uuid.NewString()}
	a.Address = queues + "/" + account + "/" + a.name
	a.QueueEndpoint = queues
	a.create(blobs + "/" + account + "/" + a.name)

	sas := sign(time.Now().Add(24 * time.Hour))
	a.Storage = cloudtest.Storage{
		Opener: azure.Opener{}, URL: "azure://" + account + ".blob.core.windows.net/" + a.name + "/" + folder,
		Access: stage.Access{Endpoint: blobs, Credentials: stage.Credentials{Token: sas}},
	}
	a.Credentials = fmt.Sprintf("CREDENTIALS = (AZURE_SAS_TOKEN = '%s')", sas)
	a.Queue = fmt.Sprintf("NOTIFICATION_PROVIDER = AZURE_STORAGE_QUEUE AZURE_STORAGE_QUEUE_PRIMARY_URI = '%s' AZURE_TENANT_ID = '%s' %s", a.Address, tenant, a.Credentials)
	a.Announce = func(path string) { a.SendEvent("BlobCreated", "PutBlob", "url", folder+path) }
	a.Garble = func() { a.Send("{not an event") }
	a.Outstanding = func() int {
		reply, err := a.queue.GetProperties(t.Context(), nil)
		laketest.Check(t, err)
		return int(*reply.ApproximateMessagesCount)
	}
	return a
}

func (a *Account) create(containerURL string) {
	t, ctx, client := a.t, context.WithoutCancel(a.t.Context()), &http.Client{Transport: &http.Transport{}}
	t.Cleanup(client.CloseIdleConnections)
	options := azcore.ClientOptions{Transport: client, Telemetry: policy.TelemetryOptions{Disabled: true}}

	blobKey, err := container.NewSharedKeyCredential(account, key)
	laketest.Check(t, err)
	a.Container, err = container.NewClientWithSharedKeyCredential(containerURL, blobKey, &container.ClientOptions{ClientOptions: options})
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(a.Container.Create(ctx, nil)))
	t.Cleanup(func() { laketest.Check(t, laketest.Err(a.Container.Delete(ctx, nil))) })

	queueKey, err := azqueue.NewSharedKeyCredential(account, key)
	laketest.Check(t, err)
	a.queue, err = azqueue.NewQueueClientWithSharedKeyCredential(a.Address, queueKey, &azqueue.ClientOptions{ClientOptions: options})
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(a.queue.Create(ctx, nil)))
	t.Cleanup(func() { laketest.Check(t, laketest.Err(a.queue.Delete(ctx, nil))) })
}

// Placeholders returns those of a script, each followed by its value, for [strings.NewReplacer].
func (a *Account) Placeholders() []string {
	return []string{
		"{account}", account, "{container}", a.name, "{tenant}", tenant, "{sas}", a.Access.Credentials.Token,
		"{azure_queue}", a.Address, "{blob}", fmt.Sprintf("ENDPOINT = '%s'", a.Access.Endpoint),
	}
}

// Send puts a message in the queue.
func (a *Account) Send(text string) {
	a.t.Helper()
	laketest.Check(a.t, laketest.Err(a.queue.EnqueueMessage(a.t.Context(), text, nil)))
}

// SendEvent stands in for Event Grid, which the emulator lacks. The URL of the
// path, which is from the container's root, goes in that field of the event's data.
func (a *Account) SendEvent(kind, api, field, path string) {
	a.t.Helper()
	address := url.URL{Scheme: "https", Host: account + ".blob.core.windows.net", Path: "/" + a.name + "/" + path}
	event, err := json.Marshal(map[string]any{
		"topic":     "/subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/" + account,
		"subject":   "/blobServices/default/containers/" + a.name + "/blobs/" + path,
		"eventType": "Microsoft.Storage." + kind, "data": map[string]string{"api": api, field: address.String()},
	})
	laketest.Check(a.t, err)
	a.Send(base64.StdEncoding.EncodeToString(event))
}
