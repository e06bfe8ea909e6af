package gcs

import (
	"strings"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
)

func FuzzEvents(f *testing.F) {
	const body = `{"kind": "storage#object", "bucket": "bb", "name": "from/body", "size": "3"}`
	f.Add("OBJECT_FINALIZE", "b", "in/a.csv", "")
	f.Add("OBJECT_FINALIZE", "", "", body)
	f.Add("OBJECT_DELETE", "b", "folder/", body)
	f.Fuzz(func(t *testing.T, kind, bucket, object, body string) {
		attributes := map[string]string{"eventType": kind, "bucketId": bucket, "objectId": object}
		events, err := message{&pubsubpb.ReceivedMessage{Message: &pubsubpb.PubsubMessage{Attributes: attributes, Data: []byte(body)}}}.Events()
		isNamed := bucket != "" && object != "" && !strings.Contains(bucket, "/") && !strings.HasSuffix(object, "/")
		if kind == "OBJECT_FINALIZE" && isNamed && (len(events) != 1 || events[0].Path != "gcs://"+bucket+"/"+object) {
			t.Errorf("got %+v, and the error %v", events, err)
		}
		for _, event := range events {
			rest, isGCS := strings.CutPrefix(event.Path, "gcs://")
			if bucket, name, _ := strings.Cut(rest, "/"); !isGCS || bucket == "" || name == "" || kind != "OBJECT_FINALIZE" || err != nil {
				t.Errorf("got %+v, and the error %v", event, err)
			}
		}
	})
}
