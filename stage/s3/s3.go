// Package s3 gives stages in Amazon S3 and in services that are compatible with
// it, and the events of their files from Amazon SQS.
//
//	db, err := penstock.Open(ctx, "lake", &penstock.Options{Backends: []stage.Opener{s3.Opener{}}})
//	landing, err := db.CreateStage(ctx, "landing", "s3://bucket/orders/")
//
// It serves s3://, s3gov:// and s3china:// URLs, and with an endpoint s3compat://.
// A file's version is its ETag.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/internal/cloud"
)

// Opener opens buckets and queues. With the zero value, a [stage.Access] that has
// no credentials goes by the SDK's default configuration and chain of credentials,
// which are loaded at the first request. One that has them never looks there.
//
// Requests to an Access's Endpoint are signed with the Access's credentials or not
// at all, unless that is also the Opener's Endpoint.
type Opener struct {
	// Config takes the place of the default configuration. An Access's own
	// credentials go before its. For a public bucket, give it aws.AnonymousCredentials.
	// Its HTTPClient, if it has one, is used and is the caller's to close.
	Config *aws.Config
	// Region goes before the configuration's. Few need it: a queue's URL has its
	// region, and a bucket tells its own, as most compatible services do.
	Region string
	// Endpoint is that of every Access that has none. It serves S3, SQS and STS,
	// and is sent the credentials of Config or of the default chain.
	Endpoint string

	pageSize int32 // zero for the service's own
}

var (
	_ stage.Opener      = Opener{}
	_ stage.QueueOpener = Opener{}
	_ stage.Identifier  = Opener{}
)

// Scheme returns "s3", under which a DB finds the opener for S3's other schemes too.
func (Opener) Scheme() string { return "s3" }

// Open implements [stage.Opener]. The backend is a [stage.Remote].
func (o Opener) Open(ctx context.Context, url string, access stage.Access) (stage.Backend, error) {
	scheme, parts, folder, err := cloud.SplitURL(url, 1)
	if err != nil {
		return nil, err
	}
	partition, ok := map[string]string{"s3": "", "s3compat": "", "s3gov": govCloud, "s3china": china}[scheme]
	if !ok {
		return nil, fmt.Errorf("%q is not a scheme of S3: those are s3, s3compat, s3gov and s3china", scheme)
	}
	a, err := o.account(ctx, access, partition)
	if err = cmp.Or(err, checkWriteOptions(access)); err != nil {
		return nil, err
	}
	if scheme == "s3compat" && a.endpoint == nil {
		return nil, errors.New("an s3compat:// URL needs an ENDPOINT")
	}
	return cloud.NewBackend(newBucket(a, parts[0]), folder, a.http), nil
}

func checkWriteOptions(a stage.Access) error {
	switch _, known := encryptions[a.Encryption]; {
	case !known:
		return fmt.Errorf("S3 has no encryption %q: it has AWS_SSE_S3 and AWS_SSE_KMS", a.Encryption)
	case a.KMSKey != "" && a.Encryption != "AWS_SSE_KMS":
		return errors.New("a KMS key needs the encryption AWS_SSE_KMS")
	case a.ACL != "" && !slices.Contains(cannedACL(a).Values(), cannedACL(a)):
		return fmt.Errorf("S3 has no canned ACL %q: it has %q", a.ACL, types.ObjectCannedACL("").Values())
	}
	return nil
}

// OpenQueue implements [stage.QueueOpener]. The address is an SQS queue's URL. Its
// messages may come from S3 itself, through SNS or EventBridge, or from MinIO.
func (o Opener) OpenQueue(ctx context.Context, address string, access stage.Access) (stage.Subscription, error) {
	region, err := queueRegion(address)
	if err != nil {
		return nil, err
	}
	a, err := o.account(ctx, access, "")
	switch {
	case err != nil:
		return nil, err
	case region == "" && a.endpoint == nil:
		return nil, errors.New("a queue whose URL is not one of AWS needs an ENDPOINT")
	case access.Encryption != "" || access.KMSKey != "" || access.ACL != "":
		return nil, errors.New("encryption and an ACL are for files, and do not go with a queue")
	}
	a.region = cmp.Or(region, a.region)
	return cloud.Subscribe(newMailbox(a, address)), nil
}

// Identity implements [stage.Identifier]. It returns the ARN of whoever assumes the
// Access's role, and does not assume it.
func (o Opener) Identity(ctx context.Context, access stage.Access) (string, error) {
	a, err := o.account(ctx, access, "")
	if err != nil {
		return "", err
	}
	if a.withholdsCredentials() {
		return "", errWithheld
	}
	defer a.http.CloseIdleConnections()
	a.access.Role = ""
	client, err := newSession(a, a.newSTS).client(ctx)
	if err != nil {
		return "", err
	}
	identity, err := client.GetCallerIdentity(ctx, nil)
	if err != nil {
		return "", serviceFault(ctx, err)
	}
	return aws.ToString(identity.Arn), nil
}
