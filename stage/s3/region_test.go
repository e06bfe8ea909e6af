package s3_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

// route says where each request went, and for which region it was signed.
func route(had []request) string {
	var steps []string
	for _, r := range had {
		_, region := r.signer()
		steps = append(steps, fmt.Sprint(r.Method, " ", r.Host, " ", region))
	}
	return strings.Join(steps, ", ")
}

func bucketIn(t *testing.T, home string, status int) *mock {
	return newMock(t, func(w http.ResponseWriter, r request) {
		if _, region := r.signer(); region == home {
			serveText(w, r)
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", home)
		w.WriteHeader(status)
	})
}

func TestABucketTellsItsRegion(t *testing.T) {
	for _, c := range []struct {
		scheme, given, first, home, domain string
		status                             int
	}{
		{"s3", "", "us-east-1", "eu-west-1", "amazonaws.com", http.StatusMovedPermanently},
		{"s3", "eu-west-2", "eu-west-2", "af-south-1", "amazonaws.com", http.StatusForbidden},
		{"s3gov", "eu-west-2", "us-gov-west-1", "us-gov-east-1", "amazonaws.com", http.StatusMovedPermanently},
		{"s3china", "", "cn-north-1", "cn-northwest-1", "amazonaws.com.cn", http.StatusBadRequest},
	} {
		m := bucketIn(t, c.home, c.status)
		backend := open(t, s3.Opener{Config: &aws.Config{HTTPClient: m}, Region: c.given}, c.scheme+"://bucket/", stage.Access{Credentials: dummy})
		laketest.Check(t, laketest.Err(write(t, backend, stage.Overwrite, 1)))
		laketest.Check(t, laketest.Err(readFrom(t, backend, textFile, 0)))
		laketest.Equal(t, route(m.take()), fmt.Sprintf(
			"HEAD bucket.s3.%[1]s.%[3]s %[1]s, PUT bucket.s3.%[2]s.%[3]s %[2]s, GET bucket.s3.%[2]s.%[3]s %[2]s", c.first, c.home, c.domain))
	}
}

func TestACompatibleServiceTellsItsRegion(t *testing.T) {
	m := bucketIn(t, "attic", http.StatusBadRequest)
	backend := m.bucket(t)
	laketest.Check(t, laketest.Err(write(t, backend, stage.Overwrite, 1)))
	laketest.Check(t, laketest.Err(readFrom(t, backend, textFile, 0)))
	had := m.take()
	laketest.Equal(t, route(had), fmt.Sprintf("PUT %[1]s us-east-1, PUT %[1]s attic, GET %[1]s attic", m.Listener.Addr()))
	laketest.Equal(t, len(had[1].body), 1)
}

func TestAQueuesRegionIsInItsURL(t *testing.T) {
	m := newMock(t, func(w http.ResponseWriter, _ request) { fmt.Fprint(w, "{}") })
	for host, want := range map[string]string{
		"sqs.eu-west-1.amazonaws.com":                "sqs.eu-west-1.amazonaws.com eu-west-1",
		"sqs.cn-north-1.amazonaws.com.cn":            "sqs.cn-north-1.amazonaws.com.cn cn-north-1",
		"vpce-1-a.sqs.ap-south-1.vpce.amazonaws.com": "sqs.ap-south-1.amazonaws.com ap-south-1",
		"us-west-2.queue.amazonaws.com":              "sqs.us-west-2.amazonaws.com us-west-2",
		"queue.amazonaws.com":                        "sqs.us-east-1.amazonaws.com us-east-1",
	} {
		opener := s3.Opener{Config: &aws.Config{HTTPClient: m}, Region: "sa-east-1"}
		queue := openQueue(t, opener, "https://"+host+"/123456789012/events", stage.Access{Credentials: dummy})
		laketest.Check(t, laketest.Err(queue.Receive(t.Context(), false)))
		laketest.Equal(t, route(m.take()[:1]), "POST "+want)
	}
}
