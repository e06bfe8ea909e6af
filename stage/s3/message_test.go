package s3_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage/s3"
)

func record(name, key string) string {
	return fmt.Sprintf(`{"eventVersion":"2.1","eventName":%q,"s3":{"bucket":{"name":"b"},"object":{"key":%q,"size":1}}}`, name, key)
}

func direct(records ...string) string { return `{"Records":[` + strings.Join(records, ",") + `]}` }

func put(key string) string { return direct(record("ObjectCreated:Put", key)) }

func minio(name, key string) string {
	return fmt.Sprintf(`{"EventName":%q,"Key":"b/unused","Records":[%s]}`, name, record(name, key))
}

func sns(message string) string {
	return fmt.Sprintf(`{"Type":"Notification","Subject":"Amazon S3 Notification","Message":%q}`, message)
}

func bridge(kind, key string) string {
	return fmt.Sprintf(`{"source":"aws.s3","detail-type":%q,"detail":{"bucket":{"name":"b"},"object":{"key":%q}}}`, kind, key)
}

const (
	testEvent  = `{"Service":"Amazon S3","Event":"s3:TestEvent","Bucket":"b"}`
	unreadable = "unreadable"
)

// messages have the keys that they announce, with "?" after a guess.
var messages = []struct{ name, body, want string }{
	{"AWS's escapes", put("in/dt%3D1/a+b%2Bc.csv"), "in/dt=1/a b+c.csv"},
	{"MinIO's escapes", minio("s3:ObjectCreated:Put", "in%2Fdt%3D1%2Fa+b%2Bc.csv"), "in/dt=1/a b+c.csv"},
	{"decoded once", put("100%2541%E6%97%A5"), "100%41日"},
	{"never encoded", put("100%.csv"), "100%.csv"},
	{"multipart", direct(record("ObjectCreated:CompleteMultipartUpload", "a")), "a"},
	{"several", direct(record("ObjectCreated:Post", "a"), record("ObjectRemoved:Delete", "b"), record("ObjectCreated:Copy", "c")), "a|c"},
	{"one bad record", direct("{}", record("ObjectCreated:Put", "a")), "a|unreadable"},
	{"SNS", sns(put("a+b")), "a b"},
	{"EventBridge", bridge("Object Created", "in/a b"), "in/a b"},
	{"EventBridge, two readings", sns(bridge("Object Created", "a+b%3D")), "a+b%3D?|a b=?"},

	{"test", testEvent, ""},
	{"test through SNS", sns(testEvent), ""},
	{"subscription", `{"Type":"SubscriptionConfirmation","Message":"Confirm."}`, ""},
	{"placeholder", put("in%2F"), ""},
	{"MinIO's tags", minio("s3:ObjectCreated:PutTagging", "a"), ""},
	{"EventBridge's deletion", bridge("Object Deleted", "a"), ""},

	{"text", "private", unreadable},
	{"null", "null", unreadable},
	{"wrong type", `{"Records":"private"}`, unreadable},
	{"text through SNS", sns("private"), unreadable},
	{"no key", put(""), unreadable},
	{"another service", `{"source":"aws.ec2","detail-type":"private"}`, unreadable},
	{"another version", strings.Replace(put("private"), "2.1", "3.0", 1), unreadable},
}

func TestMessages(t *testing.T) {
	for _, c := range messages {
		t.Run(c.name, func(t *testing.T) {
			events, err := s3.Decode(c.body)
			var got []string
			for _, event := range events {
				got = append(got, strings.TrimPrefix(event.Path, "s3://b/")+map[bool]string{true: "?"}[event.Guess])
			}
			if err != nil {
				got = append(got, unreadable)
				laketest.Equal(t, strings.Contains(err.Error(), "private"), false)
			}
			laketest.Equal(t, strings.Join(got, "|"), c.want)
		})
	}
}

func FuzzMessages(f *testing.F) {
	for _, c := range messages {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		events, err := s3.Decode(body)
		for _, event := range events {
			rest, isS3 := strings.CutPrefix(event.Path, "s3://")
			if bucket, key, _ := strings.Cut(rest, "/"); !isS3 || bucket == "" || key == "" || !event.Complete {
				t.Errorf("got %+v, and the error %v", event, err)
			}
		}
	})
}
