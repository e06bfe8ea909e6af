package s3

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"
	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/stage/internal/cloud"
)

const (
	// batchSize is the most messages that SQS gives or deletes in a request.
	batchSize = 10
	// mostBatches are pulled for one delivery, whose files share a commit.
	mostBatches = 10

	// A poll of no seconds asks only some of the queue's servers. Any longer one asks all.
	samplingPoll, briefPoll, longPoll = 0, 1, 20
)

// mailbox is a cloud.Mailbox.
type mailbox struct {
	*session[sqs.Client]
	url *string
}

func newMailbox(a *account, url string) cloud.Mailbox[message] {
	return &mailbox{url: &url, session: newSession(a, func(c aws.Config) *sqs.Client {
		return sqs.NewFromConfig(c, func(o *sqs.Options) { o.BaseEndpoint = cmp.Or(a.endpoint, o.BaseEndpoint) })
	})}
}

func (m *mailbox) Pull(ctx context.Context, wait bool) ([]message, error) {
	client, err := m.client(ctx)
	if err != nil {
		return nil, err
	}
	var seconds int32 = longPoll
	if !wait {
		// A sample will do only to confirm a count of none. The SDK cannot ask for
		// one from a queue that has a wait of its own.
		seconds = briefPoll
		if state, err := m.state(ctx, client); err == nil && state == (queueState{}) {
			seconds = samplingPoll
		}
	}
	messages, err := m.receive(ctx, client, seconds)
	if len(messages) == batchSize {
		messages = append(messages, m.receiveBacklog(ctx, client)...)
	}
	return messages, err
}

func (m *mailbox) receive(ctx context.Context, client *sqs.Client, seconds int32) ([]message, error) {
	out, err := client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: m.url, MaxNumberOfMessages: batchSize, WaitTimeSeconds: seconds})
	if err != nil {
		return nil, m.explainDenial(serviceFault(ctx, err))
	}
	messages := make([]message, len(out.Messages))
	for i, got := range out.Messages {
		messages[i] = message{id: aws.ToString(got.MessageId), receipt: got.ReceiptHandle, body: aws.ToString(got.Body)}
	}
	return messages, nil
}

// receiveBacklog passes over faults, since messages are leased already. One that
// lasts shows at the next pull.
func (m *mailbox) receiveBacklog(ctx context.Context, client *sqs.Client) []message {
	state, _ := m.state(ctx, client)
	batches := make([][]message, (min(state.waiting, (mostBatches-1)*batchSize)+batchSize-1)/batchSize)
	var receiving sync.WaitGroup
	for i := range batches {
		receiving.Go(func() { batches[i], _ = m.receive(ctx, client, briefPoll) })
	}
	receiving.Wait()
	return slices.Concat(batches...)
}

func (m *mailbox) Delete(ctx context.Context, messages []message) error {
	client, err := m.client(ctx)
	if err != nil {
		return err
	}
	var deleting errgroup.Group
	for batch := range slices.Chunk(messages, batchSize) {
		deleting.Go(func() error { return m.deleteBatch(ctx, client, batch) })
	}
	return deleting.Wait()
}

func (m *mailbox) deleteBatch(ctx context.Context, client *sqs.Client, batch []message) error {
	in := &sqs.DeleteMessageBatchInput{QueueUrl: m.url}
	for i, message := range batch {
		in.Entries = append(in.Entries, types.DeleteMessageBatchRequestEntry{Id: aws.String(strconv.Itoa(i)), ReceiptHandle: message.receipt})
	}
	out, err := client.DeleteMessageBatch(ctx, in)
	if err != nil {
		return serviceFault(ctx, err)
	}
	for _, failed := range out.Failed {
		switch code := aws.ToString(failed.Code); code {
		case "ReceiptHandleIsInvalid", "InvalidParameterValue", "MessageNotInflight", "AWS.SimpleQueueService.MessageNotInflight":
			// The lease ran out, so the message is gone or will come again.
		default:
			err := &smithy.GenericAPIError{Code: code, Message: "a message was not deleted: " + aws.ToString(failed.Message)}
			if !failed.SenderFault {
				return cloud.Fault(ctx, 0, err)
			}
			return serviceFault(ctx, err)
		}
	}
	return nil
}

type queueState struct{ waiting, pollSeconds int }

func (m *mailbox) state(ctx context.Context, client *sqs.Client) (queueState, error) {
	const waiting, pollSeconds = types.QueueAttributeNameApproximateNumberOfMessages, types.QueueAttributeNameReceiveMessageWaitTimeSeconds
	out, err := client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: m.url, AttributeNames: []types.QueueAttributeName{waiting, pollSeconds}})
	if err != nil {
		return queueState{}, serviceFault(ctx, err)
	}
	count, err := strconv.Atoi(out.Attributes[string(waiting)])
	seconds, _ := strconv.Atoi(out.Attributes[string(pollSeconds)]) // none if it is missing
	return queueState{max(count, 0), seconds}, cloud.Fault(ctx, refused, err)
}

func (m *mailbox) Backlog(ctx context.Context) (int, error) {
	client, err := m.client(ctx)
	if err != nil {
		return 0, err
	}
	state, err := m.state(ctx, client)
	return state.waiting, err
}

func (m *mailbox) Close() error {
	m.http.CloseIdleConnections()
	return nil
}
