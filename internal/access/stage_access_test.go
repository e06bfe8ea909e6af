package access_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// witness is an S3 in memory that notes the access it was last opened with.
type witness struct {
	stage.Opener
	access stage.Access
}

func (w *witness) Open(ctx context.Context, url string, access stage.Access) (stage.Backend, error) {
	w.access = access
	return w.Opener.Open(ctx, url, access)
}

func witnessed(t *testing.T) (*laketest.Lake, *witness, penstock.Options) {
	w := &witness{Opener: stage.Mount("s3", stage.Memory(nil))}
	options := penstock.Options{Backends: []stage.Opener{w}}
	return laketest.Open(t, t.TempDir(), options), w, options
}

func TestAStageFromGoGetsItsCredentialsAtEachStart(t *testing.T) {
	ctx := t.Context()
	l, w, options := witnessed(t)
	access := stage.Access{Endpoint: "storage.test", Credentials: stage.Credentials{KeyID: "id", SecretKey: "first"}}
	create := func() error { return laketest.Err(l.CreateStage(ctx, "shop.s", "s3://b/", access)) }
	laketest.Check(t, create())
	laketest.Equal(t, w.access, access)

	l.Reopen(options)
	laketest.Is(t, laketest.Err(l.Stage(ctx, "shop.s")), stage.ErrDenied)
	access.Credentials.SecretKey = "second"
	laketest.Check(t, create())
	laketest.Check(t, laketest.Err(l.Stage(ctx, "shop.s")))
	laketest.Equal(t, w.access, access)

	options.Credentials = map[string]stage.Credentials{"s": {Token: "another's"}, "penstock.SHOP.s": {Token: "third", Endpoint: "storage.test"}}
	l.Reopen(options)
	laketest.Check(t, laketest.Err(l.Stage(ctx, "shop.s")))
	laketest.Equal(t, w.access.Credentials.Token, "third")

	access.Endpoint = "elsewhere.test"
	laketest.Is(t, create(), penstock.ErrDiffers)
	laketest.Says(t, laketest.Err(l.CreateStage(ctx, "local", t.TempDir(), access)), "only with a URL of remote storage")
	laketest.Says(t, laketest.Err(l.CreatePipe(ctx, "p", pipe.Copy{Into: "t", From: "s3://b/", Access: access})), "cannot have Access")
}

func TestStatementsFillTheAccess(t *testing.T) {
	l, w, _ := witnessed(t)
	for _, step := range []struct {
		script string
		want   stage.Access
	}{
		{`CREATE STORAGE INTEGRATION i TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE STORAGE_AWS_ROLE_ARN = 'role'
			STORAGE_AWS_EXTERNAL_ID = 'x' STORAGE_AWS_OBJECT_ACL = 'acl' STORAGE_ALLOWED_LOCATIONS = ('*') ENDPOINT = 'e' CREDENTIALS = (AWS_TOKEN = 'a');
			CREATE STAGE s URL = 's3://b/' STORAGE_INTEGRATION = i ENCRYPTION = (TYPE = 'AWS_SSE_KMS' KMS_KEY_ID = 'k'); LIST @s`,
			stage.Access{Endpoint: "e", Credentials: stage.Credentials{Token: "a"}, Role: "role", ExternalID: "x", ACL: "acl", Encryption: "AWS_SSE_KMS", KMSKey: "k"}},
		{`ALTER INTEGRATION i UNSET ENDPOINT, STORAGE_AWS_OBJECT_ACL; ALTER INTEGRATION i SET CREDENTIALS = (AWS_TOKEN = 'b');
			ALTER STAGE s SET ENCRYPTION = (TYPE = 'NONE'); ALTER STAGE s RENAME TO renamed; LIST @renamed`,
			stage.Access{Credentials: stage.Credentials{Token: "b"}, Role: "role", ExternalID: "x"}},
		{`CREATE TABLE t (n INT); COPY INTO t FROM 's3://b/' CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = 'key')`,
			stage.Access{Credentials: stage.Credentials{KeyID: "id", SecretKey: "key"}}},
		{`COPY INTO 's3://b/out/' FROM (SELECT 1) STORAGE_INTEGRATION = i`,
			stage.Access{Credentials: stage.Credentials{Token: "b"}, Role: "role", ExternalID: "x"}},
		{`CREATE STAGE own URL = 's3://b/' CREDENTIALS = (AWS_TOKEN = 'c'); ALTER STAGE own SET CREDENTIALS = (); LIST @own`, stage.Access{}},
		{`ALTER STAGE own SET CREDENTIALS = (AWS_ROLE = 'own'); LIST @own`, stage.Access{Role: "own"}},
		{`ALTER STAGE own SET CREDENTIALS = (); LIST @own`, stage.Access{}},
	} {
		runScript(t, l, step.script)
		laketest.Equal(t, w.access, step.want)
	}
	laketest.Says(t, laketest.Err(l.Exec(t.Context(), `ALTER STAGE own SET CREDENTIALS = (AZURE_SAS_TOKEN = 'x')`)), "no option AZURE_SAS_TOKEN")
	laketest.Says(t, laketest.Err(l.Exec(t.Context(), `ALTER STAGE renamed SET CREDENTIALS = (AWS_ROLE = 'x')`)), "does not go with a STORAGE_INTEGRATION")
}

func TestCredentialsFollowAStageWithinItsCloudAlone(t *testing.T) {
	azure, gcs := &witness{Opener: stage.Mount("azure", stage.Memory(nil))}, &witness{Opener: stage.Mount("gcs", stage.Memory(nil))}
	l := laketest.Open(t, "", penstock.Options{Backends: []stage.Opener{azure, gcs}})
	runScript(t, l, `CREATE STAGE s URL = 'azure://a/c/' CREDENTIALS = (AZURE_SAS_TOKEN = 'sas'); ALTER STAGE s SET URL = 'azure://a/d/'; LIST @s`)
	laketest.Equal(t, azure.access.Credentials.Token, "sas")
	runScript(t, l, `ALTER STAGE s SET URL = 'gcs://b/'; LIST @s`)
	laketest.Equal(t, gcs.access.Credentials.Token, "")
}

func TestARenamedStageKeepsItsOwnCredentials(t *testing.T) {
	l, w, options := witnessed(t)
	const create = `CREATE STAGE IF NOT EXISTS %s URL = 's3://b/' CREDENTIALS = (AWS_TOKEN = '%s');`
	runScript(t, l, fmt.Sprintf(create+`ALTER STAGE s RENAME TO old;`+create+`LIST @old`, "s", "reader", "s", "writer"))
	laketest.Equal(t, w.access.Credentials.Token, "reader")

	l.Reopen(options)
	runScript(t, l, fmt.Sprintf(create, "s", "writer"))
	laketest.Says(t, laketest.Err(l.Exec(t.Context(), `LIST @old`)), "lacks its CREDENTIALS")
	runScript(t, l, fmt.Sprintf(create+`LIST @old`, "old", "again"))
	laketest.Equal(t, w.access.Credentials.Token, "again")
}

func TestABlockHoldsForOtherSpellings(t *testing.T) {
	ctx := t.Context()
	l, _, _ := witnessed(t)
	runScript(t, l, `CREATE STORAGE INTEGRATION i TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE STORAGE_AWS_ROLE_ARN = 'role'
		STORAGE_ALLOWED_LOCATIONS = ('*') STORAGE_BLOCKED_LOCATIONS = ('s3://b/in/private', 's3://Loud/');
		CREATE STAGE s URL = 's3://b/' STORAGE_INTEGRATION = i; CREATE TABLE t (n INT); LIST @s/in/.hidden`)
	for _, url := range []string{"s3://b/in//private/", "s3://B/in/private/", "s3://loud/"} {
		laketest.Says(t, laketest.Err(l.Exec(ctx, `CREATE STAGE x URL = '`+url+`' STORAGE_INTEGRATION = i`)), "blocks the location")
		laketest.Says(t, laketest.Err(l.Exec(ctx, `COPY INTO t FROM '`+url+`' STORAGE_INTEGRATION = i`)), "blocks the location")
	}
	s, err := l.Stage(ctx, "s")
	laketest.Check(t, err)
	for _, path := range []string{"in//private/a", "./in/private/a", "in/./private/a"} {
		laketest.Is(t, laketest.Err(s.Stat(ctx, path)), stage.ErrDenied)
		laketest.Says(t, laketest.Err(l.Exec(ctx, `LIST '@s/`+path+`'`)), "blocks the location")
	}
	laketest.Says(t, laketest.Err(l.Exec(ctx, `ALTER INTEGRATION i SET STORAGE_BLOCKED_LOCATIONS = ('s3://b/in/*')`)), "no wildcard")
}

func TestAnIntegrationBoundsTheGoAPIToo(t *testing.T) {
	ctx := t.Context()
	l, _, _ := witnessed(t)
	runScript(t, l, `CREATE STORAGE INTEGRATION i TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE STORAGE_AWS_ROLE_ARN = 'role'
		STORAGE_ALLOWED_LOCATIONS = ('s3://b/in') STORAGE_BLOCKED_LOCATIONS = ('s3://b/in/private');
		CREATE STAGE s URL = 's3://b/in/' STORAGE_INTEGRATION = i; CREATE TABLE t (n INT); COPY INTO 's3://b/in/private/a' FROM (SELECT 1) SINGLE = TRUE`)
	s, err := l.Stage(ctx, "s")
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(s.Put(ctx, "privateer", strings.NewReader("2"))))
	for _, err := range []error{
		laketest.Err(s.Get(ctx, "private/a")), s.Remove(ctx, "private/a"), laketest.Err(s.Put(ctx, "private/b", strings.NewReader(""))),
		laketest.Err(s.Backend().Open(ctx, stage.File{Path: "private/a"})), laketest.Err(l.Copy(ctx, pipe.Copy{Into: "t", From: "s"})),
	} {
		laketest.Is(t, err, stage.ErrDenied)
	}
	runScript(t, l, `ALTER INTEGRATION i SET STORAGE_ALLOWED_LOCATIONS = ('s3://b/i')`)
	laketest.Is(t, laketest.Err(l.Stage(ctx, "s")), stage.ErrDenied)
}

func TestCredentialsDoNotPrint(t *testing.T) {
	access := stage.Access{Endpoint: "shown", Credentials: stage.Credentials{KeyID: "hush", SecretKey: "hush", Token: "hush"}}
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v %#v %s", access, &access, access, access.Credentials)
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "access", access)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "credentials", access.Credentials)
	laketest.Check(t, json.NewEncoder(&out).Encode(access))
	laketest.Equal(t, strings.Count(out.String(), "shown"), 5)
	laketest.Equal(t, strings.Count(out.String(), "hush"), 0)
}

// runScript runs statements that must succeed.
func runScript(t *testing.T, l *laketest.Lake, script string) {
	t.Helper()
	rows, err := l.Exec(t.Context(), script)
	laketest.Check(t, err)
	laketest.Drain(t, rows)
}
