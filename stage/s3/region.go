package s3

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/penstock/penstock/stage"
)

const regionHeader = "X-Amz-Bucket-Region"

// operation is a method of the SDK's client.
type operation[In, Out any] func(*awss3.Client, context.Context, *In, ...func(*awss3.Options)) (*Out, error)

// call makes a request in the bucket's region, and again if the answer names another.
func call[In, Out any](ctx context.Context, b *bucket, op operation[In, Out], newInput func() *In) (*Out, error) {
	client, err := b.client(ctx)
	if err != nil {
		return nil, err
	}
	region, err := b.locate(ctx, client)
	if err != nil {
		return nil, err
	}
	in := func(o *awss3.Options) { o.Region = region }
	out, err := op(client, ctx, newInput(), in)
	if told := regionTold(err); told != "" && told != region {
		region = told
		b.region.Store(&told)
		out, err = op(client, ctx, newInput(), in)
	}
	if err != nil {
		return nil, &callError{b.explainDenial(objectFault(ctx, err)), statusOf(err)}
	}
	return out, nil
}

// locate asks AWS where the bucket is before anything else, since not every kind
// of request is told. The answer has the region even if it is a denial.
func (b *bucket) locate(ctx context.Context, client *awss3.Client) (string, error) {
	if region := b.region.Load(); region != nil {
		return *region, nil
	}
	options := client.Options()
	region := options.Region
	if options.BaseEndpoint == nil {
		out, err := client.HeadBucket(ctx, &awss3.HeadBucketInput{Bucket: b.name})
		told := regionTold(err)
		if err == nil {
			told = aws.ToString(out.BucketRegion)
		}
		if failure := objectFault(ctx, err); told == "" && failure != nil && (ctx.Err() != nil || errors.Is(failure, stage.ErrTransient)) {
			return "", failure
		}
		region = cmp.Or(told, region)
	}
	b.region.CompareAndSwap(nil, &region)
	return region, nil
}

func regionTold(err error) string {
	if reply := replyOf(err); reply != nil {
		return reply.Header.Get(regionHeader)
	}
	return ""
}

// regionName is strict because the SDK makes a host of it: "sqs.s3.amazonaws.com" is somebody's bucket.
const regionName = `([a-z]+(?:-[a-z]+)+-[0-9]+)`

var queueHost = regexp.MustCompile(`^(?:(?:.+\.)?sqs(?:-fips)?\.` + regionName + `(?:\.vpce)?|` + regionName + `\.queue)` +
	`\.(?:amazonaws\.com(?:\.cn)?|api\.aws)$`)

// queueRegion checks a queue's URL. It returns no region for a host that is not of AWS.
func queueRegion(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || u.RawQuery != "" ||
		!strings.Contains(strings.Trim(u.Path, "/"), "/") {
		// It is not shown, since it may hold a secret.
		return "", errors.New("an SQS queue's URL must be like https://sqs.REGION.amazonaws.com/ACCOUNT/NAME")
	}
	host := strings.ToLower(u.Hostname())
	if host == "queue.amazonaws.com" {
		return "us-east-1", nil
	}
	if found := queueHost.FindStringSubmatch(host); found != nil {
		return found[1] + found[2], nil
	}
	return "", nil
}
