package access_test

import (
	"context"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
)

// queueWitness is a witness that also has queues, which are always empty.
type queueWitness struct {
	witness
	polledWith stage.Access
}

func (w *queueWitness) OpenQueue(_ context.Context, _ string, access stage.Access) (stage.Subscription, error) {
	return emptyQueue{func() { w.polledWith = access }}, nil
}

type emptyQueue struct{ onReceive func() }

func (q emptyQueue) Receive(context.Context, bool) (stage.Delivery, error) {
	q.onReceive()
	return stage.Delivery{}, nil
}

func (emptyQueue) Close() error { return nil }

func TestCredentialsGoOnlyToTheirEndpoint(t *testing.T) {
	const (
		key           = ` CREDENTIALS = (AWS_TOKEN = 'secret');`
		sas           = ` CREDENTIALS = (AZURE_SAS_TOKEN = 'secret');`
		onS3          = `CREATE OR REPLACE STAGE s URL = 's3://b/' `
		onAzure       = `CREATE STAGE s URL = 'azure://acct.blob.core.windows.net/c/' `
		onOtherHost   = `CREATE STAGE s URL = 'azure://acct.blob.other.test/c/' `
		s3Integration = `CREATE STORAGE INTEGRATION i TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE
			STORAGE_AWS_ROLE_ARN = 'role' STORAGE_ALLOWED_LOCATIONS = ('*') `
		azureIntegration = `CREATE STORAGE INTEGRATION i TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'AZURE' ENABLED = TRUE
			AZURE_TENANT_ID = 'tenant' STORAGE_ALLOWED_LOCATIONS = ('*') `
	)
	named := func(name, endpoint string) map[string]stage.Credentials {
		return map[string]stage.Credentials{name: {Token: "secret", Endpoint: endpoint}}
	}
	for name, c := range map[string]struct {
		options map[string]stage.Credentials
		script  string
		sent    bool
	}{
		"given together":               {nil, onS3 + `ENDPOINT = 'own.test'` + key, true},
		"endpoint added":               {nil, onS3 + key + `ALTER STAGE s SET ENDPOINT = 'other.test'`, false},
		"endpoint altered":             {nil, onS3 + `ENDPOINT = 'own.test'` + key + `ALTER STAGE s SET ENDPOINT = 'other.test'`, false},
		"endpoint altered to HTTP":     {nil, onS3 + `ENDPOINT = 'own.test'` + key + `ALTER STAGE s SET ENDPOINT = 'http://own.test'`, false},
		"endpoint spelled anew":        {nil, onS3 + `ENDPOINT = 'own.test'` + key + `ALTER STAGE s SET ENDPOINT = 'https://OWN.test:443/'`, true},
		"altered, then given again":    {nil, onS3 + key + `ALTER STAGE s SET ENDPOINT = 'other.test'; ALTER STAGE s SET` + key, true},
		"altered, then renamed":        {nil, onS3 + key + `ALTER STAGE s SET ENDPOINT = 'other.test'; ALTER STAGE s RENAME TO r; ALTER STAGE r RENAME TO s`, false},
		"Azure host altered":           {nil, onAzure + sas + `ALTER STAGE s SET URL = 'azure://acct.blob.other.test/c/'`, false},
		"Azure account altered":        {nil, onAzure + sas + `ALTER STAGE s SET URL = 'azure://other.blob.core.windows.net/c/'`, false},
		"named for the cloud":          {named("s", ""), onS3, true},
		"named for Azure":              {named("s", ""), onAzure, true},
		"named for the endpoint":       {named("s", "own.test"), onS3 + `ENDPOINT = 'https://own.test'`, true},
		"named for the Azure host":     {named("s", "acct.blob.other.test"), onOtherHost, true},
		"named, and an endpoint added": {named("s", ""), onS3 + `ENDPOINT = 'other.test'`, false},
		"named, and another host":      {named("s", ""), onOtherHost, false},
		"named, and replaced":          {named("s", "own.test"), onS3 + `ENDPOINT = 'own.test';` + onS3 + `ENDPOINT = 'other.test'`, false},
		"named, and no endpoint":       {named("s", "own.test"), onS3, false},

		"an integration's":                  {nil, s3Integration + `ENDPOINT = 'own.test'` + key + onS3 + `STORAGE_INTEGRATION = i`, true},
		"an integration's, on Azure":        {nil, azureIntegration + sas + onAzure + `STORAGE_INTEGRATION = i`, true},
		"an integration's, another host":    {nil, azureIntegration + sas + onOtherHost + `STORAGE_INTEGRATION = i`, false},
		"an integration's, stage endpoint":  {nil, s3Integration + key + onS3 + `STORAGE_INTEGRATION = i ENDPOINT = 'other.test'`, false},
		"an integration's by name":          {named("i", ""), s3Integration + `;` + onS3 + `STORAGE_INTEGRATION = i ENDPOINT = 'other.test'`, false},
		"an integration's, altered":         {nil, s3Integration + key + onS3 + `STORAGE_INTEGRATION = i; ALTER INTEGRATION i SET ENDPOINT = 'other.test'`, false},
		"a stage's, integration's endpoint": {named("s", ""), s3Integration + `ENDPOINT = 'other.test';` + onS3 + `STORAGE_INTEGRATION = i`, false},
	} {
		t.Run(name, func(t *testing.T) {
			s3, azure := &witness{Opener: stage.Mount("s3", stage.Memory(nil))}, &witness{Opener: stage.Mount("azure", stage.Memory(nil))}
			l := laketest.Open(t, "", penstock.Options{Backends: []stage.Opener{s3, azure}, Credentials: c.options})
			runScript(t, l, c.script)
			s3.access, azure.access = stage.Access{}, stage.Access{}
			_, err := l.Stage(t.Context(), "s")
			laketest.Equal(t, s3.access.Credentials.Token+azure.access.Credentials.Token == "secret", c.sent)
			if c.sent {
				laketest.Check(t, err)
			} else {
				laketest.Is(t, err, stage.ErrDenied)
			}
		})
	}

	t.Run("a URL with an integration", func(t *testing.T) {
		l, w, _ := witnessed(t)
		runScript(t, l, s3Integration+key+`CREATE TABLE t (n INT)`)
		_, err := l.Exec(t.Context(), `COPY INTO t FROM 's3://b/' STORAGE_INTEGRATION = i ENDPOINT = 'other.test'`)
		laketest.Says(t, err, "given for another endpoint")
		laketest.Equal(t, w.access, stage.Access{})
	})
}

func TestAnotherProcessCannotRedirectCredentials(t *testing.T) {
	l, w, options := witnessed(t)
	runScript(t, l, `CREATE TABLE t (n INT); CREATE STAGE s URL = 's3://b/' CREDENTIALS = (AWS_TOKEN = 'secret')`)
	runScript(t, l.Peer(options), `ALTER STAGE s SET ENDPOINT = 'other.test'`)
	laketest.Says(t, laketest.Err(l.Stage(t.Context(), "s")), `with the Endpoint "other.test"`)
	laketest.Equal(t, w.access.Credentials, stage.Credentials{})
}

func TestAnAccessCannotHoldAnotherEndpointsCredentials(t *testing.T) {
	l, _, _ := witnessed(t)
	access := stage.Access{Endpoint: "other.test", Credentials: stage.Credentials{Token: "secret", Endpoint: "own.test"}}
	laketest.Is(t, laketest.Err(l.CreateStage(t.Context(), "s", "s3://b/", access)), stage.ErrDenied)
	access.Endpoint = "own.test"
	laketest.Check(t, laketest.Err(l.CreateStage(t.Context(), "s", "s3://b/", access)))
}

func TestAQueuesCredentialsGoOnlyToTheirEndpoint(t *testing.T) {
	for _, change := range []string{`AZURE_STORAGE_QUEUE_PRIMARY_URI = 'https://other.test/acct/q'`, `ENDPOINT = 'other.test'`} {
		for given, options := range map[string]map[string]stage.Credentials{
			`CREDENTIALS = (AZURE_SAS_TOKEN = 'secret')`: nil,
			``: {"events": {Token: "secret"}},
		} {
			w := &queueWitness{witness: witness{Opener: stage.Mount("azure", stage.Memory(nil))}}
			l := laketest.Open(t, "", penstock.Options{Backends: []stage.Opener{w}, Credentials: options})
			runScript(t, l, `CREATE NOTIFICATION INTEGRATION events TYPE = QUEUE ENABLED = TRUE NOTIFICATION_PROVIDER = AZURE_STORAGE_QUEUE
				AZURE_STORAGE_QUEUE_PRIMARY_URI = 'https://acct.queue.core.windows.net/q' AZURE_TENANT_ID = 'tenant' `+given+`;
				CREATE STAGE s URL = 'azure://acct.blob.core.windows.net/c/'; CREATE TABLE t (n INT);
				CREATE PIPE p AUTO_INGEST = TRUE INTEGRATION = 'EVENTS' AS COPY INTO t FROM @s`)
			laketest.Check(t, l.Drain(t.Context()))
			laketest.Equal(t, w.polledWith.Credentials.Token, "secret")

			w.polledWith = stage.Access{}
			runScript(t, l, `ALTER INTEGRATION events SET `+change)
			drainErr := l.Drain(t.Context())
			if w.polledWith != (stage.Access{}) {
				t.Errorf("the queue was polled after SET %s; Drain gave %v", change, drainErr)
			}
		}
	}
}
