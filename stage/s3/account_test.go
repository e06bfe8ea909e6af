package s3_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/cloudtest/moto"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

const processID = "process-id"

// processOpeners returns an opener for each way in which a process has credentials of its own.
func processOpeners(t *testing.T) []s3.Opener {
	missing := filepath.Join(t.TempDir(), "missing")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": processID, "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_SESSION_TOKEN": "dummy", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": missing, "AWS_SHARED_CREDENTIALS_FILE": missing, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	return []s3.Opener{{}, {Config: &aws.Config{Credentials: credentials.NewStaticCredentialsProvider(processID, "dummy", "dummy")}}}
}

func denyAll(w http.ResponseWriter, _ request) { refuse(w, http.StatusForbidden, "AccessDenied") }

func TestAnEndpointGetsNoneOfTheProcesssCredentials(t *testing.T) {
	m := newMock(t, denyAll)
	endpoint := fmt.Sprintf(" ENDPOINT = '%s'", m.URL)
	integration := `CREATE OR REPLACE STORAGE INTEGRATION i TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE
		STORAGE_AWS_ROLE_ARN = '` + moto.Role + `' STORAGE_ALLOWED_LOCATIONS = ('*')`
	for _, opener := range processOpeners(t) {
		db := laketest.Open(t, "", penstock.Options{Backends: []stage.Opener{opener}}).DB
		exec(t, db, `CREATE TABLE t (n INT)`)
		for _, script := range []string{
			`CREATE OR REPLACE STAGE s URL = 's3compat://b/'` + endpoint + `; COPY INTO t FROM @s`,
			`CREATE OR REPLACE STAGE s URL = 's3://b/' CREDENTIALS = (AWS_ROLE = '` + moto.Role + `')` + endpoint + `; COPY INTO t FROM @s`,
			`COPY INTO t FROM 's3://b/'` + endpoint,
			`COPY INTO 's3://b/' FROM (SELECT 1)` + endpoint,
			integration + `; COPY INTO t FROM 's3://b/' STORAGE_INTEGRATION = i` + endpoint,
			integration + endpoint + `; DESC INTEGRATION i; COPY INTO t FROM 's3://b/' STORAGE_INTEGRATION = i`,
		} {
			laketest.Says(t, laketest.Err(db.Exec(t.Context(), script)), "s3.Opener.Endpoint")
		}
		for _, access := range []stage.Access{{Endpoint: m.URL}, {Endpoint: m.URL, Role: moto.Role}} {
			_, err := openQueue(t, opener, queueURL, access).Receive(t.Context(), false)
			laketest.Is(t, err, stage.ErrDenied)
			laketest.Says(t, err, "s3.Opener.Endpoint")
		}
		for _, r := range m.take() {
			laketest.Equal(t, r.Header.Get("Authorization")+r.Header.Get("X-Amz-Security-Token"), "")
		}
	}
}

func TestTheProgramsOwnEndpointsGetItsCredentials(t *testing.T) {
	m := newMock(t, denyAll)
	wantSigned := func(err error) {
		t.Helper()
		laketest.Is(t, err, stage.ErrDenied)
		id, _ := m.take()[0].signer()
		laketest.Equal(t, id, processID)
	}
	for _, opener := range processOpeners(t) {
		wantSigned(laketest.Err(penstock.Open(t.Context(), t.TempDir(), &penstock.Options{
			Backends: []stage.Opener{opener}, Storage: "s3://b/lake/", StorageAccess: stage.Access{Endpoint: m.URL},
		})))
		opener.Endpoint = m.URL + "/"
		wantSigned(laketest.Err(open(t, opener, "s3://b/", stage.Access{Endpoint: m.URL}).Stat(t.Context(), "a")))
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	other := newMock(t, serveText)
	m := newMock(t, func(w http.ResponseWriter, r request) {
		http.Redirect(w, r.Request, other.URL, http.StatusTemporaryRedirect)
	})
	for _, opener := range []s3.Opener{{}, {Config: &aws.Config{HTTPClient: m.Client()}}} {
		laketest.Says(t, laketest.Err(open(t, opener, "s3://b/", m.access()).Stat(t.Context(), "a")), "307")
	}
	laketest.Equal(t, len(other.take()), 0)
}

func TestAQueuesURLCannotChooseTheHost(t *testing.T) {
	for _, host := range []string{"sqs.s3.amazonaws.com", "sqs.s3-us-west-2.amazonaws.com", "s3.queue.amazonaws.com"} {
		laketest.Says(t, laketest.Err(s3.Opener{}.OpenQueue(t.Context(), "https://"+host+"/1/events", stage.Access{})), "not one of AWS")
	}
}
