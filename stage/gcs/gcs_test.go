package gcs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/gcs"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

func TestWhatCannotBeHonouredIsRefused(t *testing.T) {
	ctx, o := t.Context(), gcs.Opener{}
	const url, subscription = "gcs://bucket/in/", "projects/p/subscriptions/s"
	for says, access := range map[string]stage.Access{
		"an AWS access key": {Credentials: stage.Credentials{KeyID: "id", SecretKey: "hunter2"}},
		"an AWS role":       {Role: "arn:aws:iam::1:role/r"},
		"external id":       {ExternalID: "x"},
		"an S3 ACL":         {ACL: "bucket-owner-full-control"},
		"an Azure tenant":   {Tenant: "t"},
		"encryption":        {Encryption: "AWS_SSE_KMS", KMSKey: "k"},
		"an Azure SAS":      {Credentials: stage.Credentials{Token: "sv=1&sig=hunter2"}},
		"another endpoint":  {Credentials: stage.Credentials{Token: "hunter2", Endpoint: "own.test"}},
		"a line break":      {Credentials: stage.Credentials{Token: "hunter2\n"}},
		"has no path":       {Endpoint: "http://127.0.0.1:1/other"},
		"no credentials":    {Endpoint: "http://me:hunter2@127.0.0.1:1"},
	} {
		for _, err := range []error{laketest.Err(o.Open(ctx, url, access)), laketest.Err(o.OpenQueue(ctx, subscription, access))} {
			laketest.Says(t, err, says)
			laketest.Equal(t, strings.Contains(fmt.Sprint(err), "hunter2"), false)
		}
	}
	laketest.Says(t, laketest.Err(o.Open(ctx, "s3://bucket/", stage.Access{})), "starts with gcs://")
	laketest.Is(t, laketest.Err(o.Open(ctx, "gcs:///in/", stage.Access{})), stage.ErrInvalidPath)
	for _, name := range []string{"", "s", "projects/p/topics/t", "projects//subscriptions/s", subscription + "/", subscription + "\n", "/" + subscription} {
		laketest.Says(t, laketest.Err(o.OpenQueue(ctx, name, stage.Access{})), "projects/PROJECT/subscriptions/SUBSCRIPTION")
	}
}
