// Package moto gives each test a bucket and a queue of its own on the moto server
// that PENSTOCK_MOTO names.
package moto

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/google/uuid"

	"github.com/penstock/penstock/internal/test/cloudtest"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

const (
	// Role can be assumed, as any can.
	Role = "arn:aws:iam::123456789012:role/lake"

	keyID, secretKey = "dummy-id", "dummy-secret"
	clause           = "CREDENTIALS = (AWS_KEY_ID = '" + keyID + "' AWS_SECRET_KEY = '" + secretKey + "')"
	region, folder   = "us-east-1", "in/"
)

// Account is a bucket that announces its files to a queue. Its Cloud is the folder in/.
type Account struct {
	cloudtest.Cloud
	Bucket string
	S3     *awss3.Client
	SQS    *sqs.Client

	t testing.TB
}

// New returns the Cloud of a new Account.
func New(t *testing.T) cloudtest.Cloud { return NewAccount(t).Cloud }

// NewStorage returns an empty folder in a bucket that has no queue.
func NewStorage(t *testing.T) cloudtest.Storage { return newBucket(t).Storage }

func newBucket(t testing.TB) *Account {
	t.Helper()
	endpoint, name := testenv.Server(t, "PENSTOCK_MOTO", "a moto server"), "test-"+uuid.NewString()
	a := &Account{Bucket: name, t: t}
	config := *a.Config()
	config.BaseEndpoint, config.HTTPClient = &endpoint, &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	a.S3, a.SQS = awss3.NewFromConfig(config, func(o *awss3.Options) { o.UsePathStyle = true }), sqs.NewFromConfig(config)
	a.Storage = cloudtest.Storage{
		Opener: s3.Opener{}, URL: "s3://" + name + "/" + folder,
		Access: stage.Access{Endpoint: endpoint, Credentials: stage.Credentials{KeyID: keyID, SecretKey: secretKey}},
	}
	laketest.Check(t, laketest.Err(a.S3.CreateBucket(t.Context(), &awss3.CreateBucketInput{Bucket: &name})))
	return a
}

// NewAccount leaves S3's test event in the queue, as AWS does.
func NewAccount(t testing.TB) *Account {
	t.Helper()
	a := newBucket(t)
	queue, err := a.SQS.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &a.Bucket})
	laketest.Check(t, err)
	t.Cleanup(func() {
		laketest.Check(t, laketest.Err(a.SQS.DeleteQueue(context.WithoutCancel(t.Context()), &sqs.DeleteQueueInput{QueueUrl: queue.QueueUrl})))
	})
	a.Address, a.Credentials = *queue.QueueUrl, clause
	a.Queue = fmt.Sprintf("NOTIFICATION_PROVIDER = AWS_SQS AWS_SQS_URL = '%s' %s", a.Address, a.reach())
	a.QueueEndpoint = a.Access.Endpoint
	a.Announce, a.Outstanding = a.announce, a.outstanding
	a.Garble = func() { a.Send("not a notification") }
	laketest.Check(t, laketest.Err(a.S3.PutBucketNotificationConfiguration(t.Context(), &awss3.PutBucketNotificationConfigurationInput{
		Bucket: &a.Bucket,
		NotificationConfiguration: &s3types.NotificationConfiguration{QueueConfigurations: []s3types.QueueConfiguration{
			{QueueArn: aws.String(a.attributes()["QueueArn"]), Events: []s3types.Event{s3types.EventS3ObjectCreated}},
		}},
	})))
	return a
}

// Config has the dummy credentials, for an Opener whose Accesses have none.
func (*Account) Config() *aws.Config {
	return &aws.Config{Region: region, Credentials: credentials.NewStaticCredentialsProvider(keyID, secretKey, "")}
}

func (a *Account) reach() string { return fmt.Sprintf("ENDPOINT = '%s' %s", a.Access.Endpoint, clause) }

// Placeholders returns what a script's placeholders stand for, in pairs for [strings.NewReplacer].
func (a *Account) Placeholders() []string {
	return []string{
		"{role}", Role, "{bucket}", a.Bucket, "{s3}", a.reach(), "{s3_url}", a.Access.Endpoint,
		"{id}", keyID, "{secret}", secretKey, "{sqs_queue}", a.Address, "{sqs}", a.reach(),
	}
}

// Send puts a message in the queue.
func (a *Account) Send(body string) {
	a.t.Helper()
	laketest.Check(a.t, laketest.Err(a.SQS.SendMessage(a.t.Context(), &sqs.SendMessageInput{QueueUrl: &a.Address, MessageBody: &body})))
}

// SetLease changes for how many seconds a message that was received is hidden, from 30.
func (a *Account) SetLease(seconds int) {
	a.t.Helper()
	laketest.Check(a.t, laketest.Err(a.SQS.SetQueueAttributes(a.t.Context(), &sqs.SetQueueAttributesInput{
		QueueUrl: &a.Address, Attributes: map[string]string{"VisibilityTimeout": strconv.Itoa(seconds)},
	})))
}

func (a *Account) announce(path string) {
	a.t.Helper()
	a.Send(fmt.Sprintf(`{"Records":[{"eventVersion":"2.1","eventSource":"aws:s3","eventName":"ObjectCreated:Put","s3":{"bucket":{"name":%q},"object":{"key":%q}}}]}`,
		a.Bucket, url.QueryEscape(folder+path)))
}

func (a *Account) attributes() map[string]string {
	a.t.Helper()
	out, err := a.SQS.GetQueueAttributes(a.t.Context(), &sqs.GetQueueAttributesInput{
		QueueUrl: &a.Address, AttributeNames: []sqstypes.QueueAttributeName{sqstypes.QueueAttributeNameAll},
	})
	laketest.Check(a.t, err)
	return out.Attributes
}

func (a *Account) outstanding() (sum int) {
	a.t.Helper()
	attributes := a.attributes()
	for _, name := range []string{"ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"} {
		n, err := strconv.Atoi(attributes[name])
		laketest.Check(a.t, err)
		sum += n
	}
	return sum
}
