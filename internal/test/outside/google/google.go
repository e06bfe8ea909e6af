// Package google runs fakes of Cloud Storage and Pub/Sub in the test's process, on loopback.
package google

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"cloud.google.com/go/pubsub/v2/pstest"
	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/penstock/penstock/internal/test/cloudtest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/gcs"
)

const (
	token        = "dummy-google-token"
	folder       = "in/"
	topic        = "projects/penstock/topics/files"
	subscription = "projects/penstock/subscriptions/files"
)

// Fakes last until their test ends. The storage announces nothing by itself.
type Fakes struct {
	cloudtest.Cloud
	Objects *fakestorage.Server
	PubSub  *pstest.Server
	// QueueAccess has the Endpoint of PubSub, and dummy Credentials.
	QueueAccess stage.Access
	// Placeholders has the text for a script's {subscription}, and the ENDPOINT and
	// CREDENTIALS for its {gcs} and {pubsub}. The keys have no braces.
	Placeholders map[string]string
}

// New returns an empty folder and an empty subscription.
func New(t testing.TB) cloudtest.Cloud {
	t.Helper()
	return Start(t, "bucket").Cloud
}

// Start makes a bucket of that name, whose folder in/ is the Cloud's. Reactors can answer for Pub/Sub.
func Start(t testing.TB, bucket string, reactors ...pstest.ServerReactorOption) *Fakes {
	t.Helper()
	f := &Fakes{}
	endpoint := f.startStorage(t, bucket)
	f.startPubSub(t, reactors)

	secret, credentials := stage.Credentials{Token: token}, fmt.Sprintf("CREDENTIALS = (GCP_ACCESS_TOKEN = '%s')", token)
	f.QueueAccess = stage.Access{Endpoint: "http://" + f.PubSub.Addr, Credentials: secret}
	reach := func(endpoint string) string { return fmt.Sprintf("ENDPOINT = '%s' %s", endpoint, credentials) }
	f.Placeholders = map[string]string{"subscription": subscription, "gcs": reach(endpoint), "pubsub": reach(f.QueueAccess.Endpoint)}
	f.Cloud = cloudtest.Cloud{
		Storage:       cloudtest.Storage{Opener: gcs.Opener{}, URL: "gcs://" + bucket + "/" + folder, Access: stage.Access{Endpoint: endpoint, Credentials: secret}},
		Credentials:   credentials,
		Queue:         fmt.Sprintf("NOTIFICATION_PROVIDER = GCP_PUBSUB GCP_PUBSUB_SUBSCRIPTION_NAME = '%s' %s", subscription, f.Placeholders["pubsub"]),
		Address:       subscription,
		QueueEndpoint: f.QueueAccess.Endpoint,
		Announce:      func(path string) { f.announce(bucket, folder+path) },
		Garble:        func() { f.Publish([]byte("not a notification"), nil) },
		Outstanding:   f.outstanding,
	}
	return f
}

func (f *Fakes) startStorage(t testing.TB, bucket string) (endpoint string) {
	t.Helper()
	var err error
	if f.Objects, err = fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true}); err != nil {
		t.Fatal(err)
	}
	f.Objects.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: bucket})
	server := httptest.NewServer(&strictStorage{fake: f.Objects})
	t.Cleanup(server.Close)
	return server.URL
}

func (f *Fakes) startPubSub(t testing.TB, reactors []pstest.ServerReactorOption) {
	t.Helper()
	f.PubSub = pstest.NewServerWithAddress("127.0.0.1:0", reactors...)
	t.Cleanup(func() { _ = f.PubSub.Close() }) // it never fails
	if _, err := f.PubSub.GServer.CreateTopic(t.Context(), &pubsubpb.Topic{Name: topic}); err != nil {
		t.Fatal(err)
	}
	const leaseSeconds = 60 // so that a busy machine brings no message back
	if _, err := f.PubSub.GServer.CreateSubscription(t.Context(), &pubsubpb.Subscription{Name: subscription, Topic: topic, AckDeadlineSeconds: leaseSeconds}); err != nil {
		t.Fatal(err)
	}
}

// Publish sends any message to the subscription.
func (f *Fakes) Publish(body []byte, attributes map[string]string) {
	f.PubSub.Publish(topic, body, attributes)
}

func (f *Fakes) announce(bucket, name string) {
	body, _ := json.Marshal(map[string]string{"kind": "storage#object", "bucket": bucket, "name": name}) // strings always encode
	f.Publish(body, map[string]string{"eventType": "OBJECT_FINALIZE", "payloadFormat": "JSON_API_V1", "bucketId": bucket, "objectId": name})
}

func (f *Fakes) outstanding() (n int) {
	for _, m := range f.PubSub.Messages() {
		if m.Acks == 0 {
			n++
		}
	}
	return n
}
