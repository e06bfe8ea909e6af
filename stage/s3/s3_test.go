package s3_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/cloudtest/moto"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

const queueURL = "https://sqs.eu-west-1.amazonaws.com/123456789012/events"

func TestOpeningRefusesWhatItCannotHonour(t *testing.T) {
	for says, access := range map[string]stage.Access{
		"both a key id and a secret": {Credentials: stage.Credentials{KeyID: "id"}},
		"both a key id":              {Credentials: stage.Credentials{Token: "token"}},
		"external id needs a role":   {ExternalID: "x"},
		"another endpoint":           {Endpoint: "other.test", Credentials: stage.Credentials{KeyID: "id", SecretKey: "key", Endpoint: "own.test"}},
		"must be an ARN":             {Role: "lake"},
		"tenant":                     {Tenant: "x"},
		"HTTP or HTTPS":              {Endpoint: "ftp://127.0.0.1"},
		"encryption":                 {Encryption: "GCS_SSE_KMS", KMSKey: "k"},
		"encryption ":                {Encryption: "AWS_SSE_S3", KMSKey: "k"},
		"ACL":                        {ACL: "everyone"},
	} {
		laketest.Says(t, laketest.Err(s3.Opener{}.Open(t.Context(), "s3://bucket/", access)), says)
		laketest.Says(t, laketest.Err(s3.Opener{}.OpenQueue(t.Context(), queueURL, access)), says)
	}
	for url, says := range map[string]string{"s3compat://bucket/": "needs an ENDPOINT", "gcs://bucket/": "not a scheme of S3", "s3:///a": "no bucket"} {
		laketest.Says(t, laketest.Err(s3.Opener{}.Open(t.Context(), url, stage.Access{})), says)
	}
	for _, address := range []string{"", "events", "arn:aws:sqs:eu-west-1:123456789012:events", "https://sqs.eu-west-1.amazonaws.com/events", queueURL + "?x=1"} {
		laketest.Says(t, laketest.Err(s3.Opener{}.OpenQueue(t.Context(), address, stage.Access{})), "URL must be like")
	}
	laketest.Says(t, laketest.Err(s3.Opener{}.OpenQueue(t.Context(), "http://127.0.0.1/1/events", stage.Access{})), "needs an ENDPOINT")
}

func TestTheDefaultConfigurationIsLeftAlone(t *testing.T) {
	// Any load of it would fail, and could reach no host.
	broken := filepath.Join(t.TempDir(), "config")
	laketest.Check(t, os.WriteFile(broken, []byte("[default]\nretry_mode = never\n"), 0o600))
	for name, value := range map[string]string{
		"AWS_CONFIG_FILE": broken, "AWS_SHARED_CREDENTIALS_FILE": broken, "AWS_PROFILE": "missing", "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	m := newMock(t, serveText)
	open(t, s3.Opener{Endpoint: m.URL}, "s3://bucket/", stage.Access{})
	openQueue(t, s3.Opener{Endpoint: m.URL}, queueURL, stage.Access{})
	backend := m.bucket(t)
	laketest.Equal(t, len(m.take()), 0)

	laketest.Check(t, laketest.Err(backend.Stat(t.Context(), "a")))
	had := m.take()[0]
	id, _ := had.signer()
	laketest.Equal(t, fmt.Sprintln(id, had.Header.Get("X-Amz-Security-Token"), had.URL.Path), fmt.Sprintln(dummy.KeyID, dummy.Token, "/bucket/a"))
}

func TestLackingCredentials(t *testing.T) {
	m, ctx := newMock(t, serveText), t.Context()
	var mended atomic.Bool
	opener := s3.Opener{Endpoint: m.URL, Config: &aws.Config{Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		if mended.Load() {
			return aws.Credentials{AccessKeyID: dummy.KeyID, SecretAccessKey: dummy.SecretKey}, nil
		}
		return aws.Credentials{}, errors.New("the vault is shut")
	})}}
	backend := open(t, opener, "s3://bucket/", stage.Access{})
	for _, err := range []error{
		laketest.Err(backend.Stat(ctx, "a")),
		laketest.Err(open(t, opener, "s3://bucket/", stage.Access{Role: moto.Role}).Stat(ctx, "a")),
		laketest.Err(open(t, s3.Opener{Endpoint: m.URL, Config: &aws.Config{}}, "s3://bucket/", stage.Access{}).Stat(ctx, "a")),
		laketest.Err(openQueue(t, opener, queueURL, stage.Access{}).Receive(ctx, false)),
		laketest.Err(opener.Identity(ctx, stage.Access{})),
	} {
		laketest.Is(t, err, stage.ErrDenied)
		laketest.Says(t, err, "no AWS credentials were found")
	}
	laketest.Equal(t, len(m.take()), 0)
	mended.Store(true)
	laketest.Check(t, laketest.Err(backend.Stat(ctx, "a")))
}

func TestAPublicBucket(t *testing.T) {
	m := newMock(t, serveText)
	opener := s3.Opener{Endpoint: m.URL, Config: &aws.Config{Credentials: aws.AnonymousCredentials{}}}
	laketest.Check(t, laketest.Err(open(t, opener, "s3://bucket/", stage.Access{}).Stat(t.Context(), "a")))
	laketest.Equal(t, m.take()[0].Header.Get("Authorization"), "")
}

func TestARoleThatIsRefused(t *testing.T) {
	for status, denied := range map[int]bool{http.StatusForbidden: true, http.StatusNotFound: false} {
		access := newMock(t, func(w http.ResponseWriter, _ request) { w.WriteHeader(status) }).access()
		access.Role = moto.Role
		_, err := open(t, s3.Opener{}, "s3://bucket/", access).Stat(t.Context(), "a")
		laketest.Says(t, err, "assuming the role")
		laketest.Equal(t, errors.Is(err, stage.ErrDenied), denied)
		laketest.Equal(t, errors.Is(err, stage.ErrNotFound), false)
	}
}

func exec(t *testing.T, db *penstock.DB, format string, args ...any) string {
	t.Helper()
	rows, err := db.Exec(t.Context(), fmt.Sprintf(format, args...))
	laketest.Check(t, err)
	return laketest.Drain(t, rows)
}

func TestAnIntegrationAssumesItsRole(t *testing.T) {
	a := moto.NewAccount(t)
	m := newMock(t, forwardTo(t, a.Access.Endpoint))
	db := laketest.Open(t, "", penstock.Options{Backends: []stage.Opener{s3.Opener{}}}).DB
	exec(t, db, `CREATE STORAGE INTEGRATION lake TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE STORAGE_AWS_ROLE_ARN = '%s'
			STORAGE_AWS_EXTERNAL_ID = 'ours' STORAGE_ALLOWED_LOCATIONS = ('%s') ENDPOINT = '%s' %s;
		CREATE STAGE landing URL = '%[2]s' STORAGE_INTEGRATION = lake`, moto.Role, a.URL, m.URL, a.Credentials)
	sent := func(r request) string {
		form, _ := url.ParseQuery(r.body)
		id, _ := r.signer()
		return strings.TrimSpace(fmt.Sprintln(id, form.Get("Action"), form.Get("RoleArn"), form.Get("ExternalId")))
	}
	base := a.Access.Credentials.KeyID

	if described := exec(t, db, `DESC INTEGRATION lake`); !strings.Contains(described, "STORAGE_AWS_IAM_USER_ARN|String|arn:aws:sts::123456789012:user/moto") {
		t.Errorf("no identity is in %s", described)
	}
	had := m.take()
	laketest.Equal(t, len(had), 1)
	laketest.Equal(t, sent(had[0]), base+" GetCallerIdentity")

	exec(t, db, `LIST @landing; LIST @landing`)
	had = m.take()
	laketest.Equal(t, len(had), 3)
	laketest.Equal(t, sent(had[0]), base+" AssumeRole "+moto.Role+" ours")
	for _, listing := range had[1:] {
		if id, _ := listing.signer(); !strings.HasPrefix(id, "ASIA") || listing.Header.Get("X-Amz-Security-Token") == "" {
			t.Errorf("a listing is signed by %q, not by the role", id)
		}
	}
}

// The only event here is the one that the bucket sends by itself.
func TestCloseLeavesNoGoroutine(t *testing.T) {
	a := moto.NewAccount(t)
	defer leaktest.Watch(t)()
	db, err := penstock.Open(t.Context(), "", &penstock.Options{Backends: []stage.Opener{s3.Opener{}}})
	laketest.Check(t, err)
	// A mock keeps its connections open, as moto does not.
	m := newMock(t, forwardTo(t, a.Access.Endpoint))
	exec(t, db, "%s", strings.ReplaceAll(strings.NewReplacer(a.Placeholders()...).Replace(`
		CREATE STORAGE INTEGRATION lake TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE STORAGE_AWS_ROLE_ARN = '{role}'
			STORAGE_ALLOWED_LOCATIONS = ('*') {s3};
		DESC INTEGRATION lake;
		CREATE NOTIFICATION INTEGRATION events TYPE = QUEUE ENABLED = TRUE NOTIFICATION_PROVIDER = AWS_SQS AWS_SQS_URL = '{sqs_queue}' {sqs};
		CREATE STAGE landing URL = 's3://{bucket}/in/' STORAGE_INTEGRATION = lake;
		CREATE TABLE t (n INT);
		CREATE PIPE p AUTO_INGEST = TRUE INTEGRATION = 'EVENTS' AS COPY INTO t FROM @landing`), "'"+a.Access.Endpoint+"'", "'"+m.URL+"'"))
	landing, err := db.Stage(t.Context(), "landing")
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(landing.Put(t.Context(), "dt=1/a b+c.csv", strings.NewReader("7\n"))))
	laketest.Check(t, db.Drain(t.Context()))
	laketest.Equal(t, exec(t, db, `SELECT n FROM t`), "7")
	laketest.Check(t, db.Close())
	laketest.Check(t, m.Listener.Close()) // and not its connections, which the DB must have closed
}
