package statement_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// lastResultOf runs a script, and shows its last result as a golden script does.
func lastResultOf(t *testing.T, l *laketest.Lake, script string, args ...any) string {
	t.Helper()
	rows, err := l.Exec(t.Context(), script, args...)
	laketest.Check(t, err)
	defer rows.Release()
	return strings.Join(showResult(rows, nil), "\n")
}

func TestStatementsShowChannelsAndTheirRejects(t *testing.T) {
	l, ctx := laketest.New(t, "id INT"), t.Context()
	lastResultOf(t, l, `CREATE PIPE live AS COPY INTO t FROM (SELECT $1:n::INT * ? FROM TABLE(DATA_SOURCE(TYPE => 'STREAMING')))`, 10)
	for i, o := range []channel.Options{{Pipe: "live"}, {Match: format.ByName}} {
		c, err := l.OpenChannel(ctx, l.T, []string{"a", "b"}[i], o)
		laketest.Check(t, err)
		laketest.Check(t, c.Append(ctx, "7", channel.NDJSON([]byte(`{"n":1,"id":2}`+"\n"+`{"n":"x","id":"y"}`))))
		laketest.Check(t, c.Close(ctx))
	}
	e, err := l.OpenElastic(ctx, l.T)
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(e.Append(ctx, channel.NDJSON([]byte("{\n\xff\n")))))
	laketest.Check(t, e.Close(ctx))
	laketest.Equal(t, l.Rows(), "10 2")

	const header = "created_on|name|database_name|schema_name|table_name|client_sequencer|row_sequencer|offset_token|parent_name|parent_domain"
	const a, b = "\n2025-03-01T12:00:00|a|PENSTOCK|PUBLIC|t|0|2|7|LIVE|PIPE", "\n2025-03-01T12:00:00|b|PENSTOCK|PUBLIC|t|0|2|7|t-STREAMING|PIPE"
	for within, want := range map[string]string{"": a + b, "IN ACCOUNT": a + b, "LIKE 'B' IN TABLE t": b, "IN PIPE live": a, `IN PIPE "T-STREAMING"`: b} {
		laketest.Equal(t, lastResultOf(t, l, "SHOW CHANNELS "+within), header+want)
	}
	laketest.Equal(t, lastResultOf(t, l, `SELECT error_code AS code, error_metadata:details AS details, error_data AS data FROM ERROR_TABLE(t)`),
		`CODE|DETAILS|DATA
100038|{"pipe_name":"LIVE","channel_name":"a","offset_token_upper_bound":"7","error_data_content_type":"json"}|{"$1":"{\"n\":\"x\",\"id\":\"y\"}\n"}
100038|{"pipe_name":"t-STREAMING","channel_name":"b","offset_token_upper_bound":"7","error_data_content_type":"json"}|{"$1":"{\"n\":\"x\",\"id\":\"y\"}\n"}
100069|{"pipe_name":"t-STREAMING","channel_name":"ELASTIC","error_data_content_type":"json-invalid"}|{"$1":"{\n"}
100069|{"pipe_name":"t-STREAMING","channel_name":"ELASTIC","error_data_content_type":"binary-base64"}|{"$1":"/wo="}`)
}

// oneEvent announces a file, once it has a path.
type oneEvent struct{ path string }

func (s *oneEvent) Receive(context.Context, bool) (d stage.Delivery, _ error) {
	if s.path != "" {
		d.Events, s.path = []stage.Event{{Path: s.path, Complete: true}}, ""
	}
	return d, nil
}

func TestAnIntegrationNamesAnEventSource(t *testing.T) {
	source := &oneEvent{}
	l := laketest.Open(t, "", penstock.Options{EventSources: map[string]stage.EventSource{"queue": source}}).Define("id INT")
	const integration = `CREATE NOTIFICATION INTEGRATION queue ENABLED = TRUE TYPE = QUEUE NOTIFICATION_PROVIDER = GCP_PUBSUB
		GCP_PUBSUB_SUBSCRIPTION_NAME = 'projects/x/subscriptions/y';`
	laketest.Equal(t, lastResultOf(t, l, integration+`CREATE PIPE p AUTO_INGEST = TRUE INTEGRATION = 'QUEUE' AS COPY INTO t FROM @"in"`), "Pipe P successfully created.")
	lastResultOf(t, l, "DROP INTEGRATION queue")
	l.Put("announced", "1")
	l.Put("unannounced", "2")
	source.path = "test://announced"
	laketest.Is(t, l.Drain(t.Context()), pipe.ErrNotRunning)
	laketest.Equal(t, l.Rows(), "")
	lastResultOf(t, l, integration)
	laketest.Check(t, l.Drain(t.Context()))
	laketest.Equal(t, l.Rows(), "1")
}

func TestAutoIngestPollsAStageThatHasNoEvents(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Storage.Before = func(op, _ string, _ int64) error {
		if op == "watch" {
			return errors.ErrUnsupported
		}
		return nil
	}
	l.Put("before", "0")
	laketest.Equal(t, lastResultOf(t, l, `CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @"in"`),
		"Pipe P successfully created.\nnotice: no queue is named and the stage has no events, so the pipe lists its stage every 10s")
	l.Put("after", "1")
	laketest.Check(t, l.Drain(t.Context()))
	laketest.Equal(t, l.Rows(), "1")
}

func TestAPipeAlteredInGoNoLongerFollowsItsStatement(t *testing.T) {
	l, ctx := laketest.New(t, "id INT"), t.Context()
	lastResultOf(t, l, `CREATE FILE FORMAT f; CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @"in" FILE_FORMAT = f`)
	p, err := l.Pipe(ctx, "p")
	laketest.Check(t, err)
	laketest.Check(t, p.Alter(ctx, laketest.FromIn(pipe.Copy{Select: []string{"$2"}})))
	lastResultOf(t, l, "DROP FILE FORMAT f")
	l.Put("a", "1,2")
	laketest.Check(t, p.Drain(ctx))
	laketest.Equal(t, l.Rows(), "2")
}

func TestGetDDLMakesAReplacingPipeOfGoAgain(t *testing.T) {
	l, ctx := laketest.New(t, "id INT, origin VARCHAR"), t.Context()
	load := laketest.FromIn(pipe.Copy{Select: []string{"$1", "METADATA$FILENAME"}})
	laketest.Check(t, laketest.Err(l.CreatePipe(ctx, "p", load, pipe.Options{ReplaceRows: true})))
	rows, err := l.Exec(ctx, "SELECT GET_DDL('PIPE', 'p')")
	laketest.Check(t, err)
	lastResultOf(t, l, laketest.Drain(t, rows))
	p, err := l.Pipe(ctx, "p")
	laketest.Check(t, err)
	_, options, err := p.Definition(ctx)
	laketest.Check(t, err)
	laketest.Equal(t, options.ReplaceRows, true)
}

func TestAPipeKeepsItsTimeZoneWhenItIsBoundAgain(t *testing.T) {
	l := laketest.New(t, "at TIMESTAMP_LTZ")
	lastResultOf(t, l, `ALTER SESSION SET TIMEZONE = 'Asia/Tokyo'; CREATE FILE FORMAT f;
		CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @"in" FILE_FORMAT = f`)
	lastResultOf(t, l, "ALTER FILE FORMAT f SET SKIP_HEADER = 1")
	l.Put("a", "at\n2026-01-01 09:00:00")
	laketest.Check(t, l.Drain(t.Context()))
	laketest.Equal(t, l.Rows(), "2026-01-01T00:00:00")
}

func TestAPipeStallsWhileItsStorageIntegrationIsGone(t *testing.T) {
	ctx := t.Context()
	db, err := penstock.Open(ctx, "", &penstock.Options{Backends: []stage.Opener{stage.Mount("gcs", stage.Memory(nil))}})
	laketest.Check(t, err)
	defer func() { laketest.Check(t, db.Close()) }()
	const integration = `CREATE STORAGE INTEGRATION access TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'GCS' ENABLED = TRUE STORAGE_ALLOWED_LOCATIONS = ('*');`
	stateAfter := func(script string) pipe.State {
		rows, err := db.Exec(ctx, script)
		laketest.Check(t, err)
		rows.Release()
		p, err := db.Pipe(ctx, "p")
		laketest.Check(t, err)
		status, err := p.Status(ctx)
		laketest.Check(t, err)
		return status.State
	}
	laketest.Equal(t, stateAfter(integration+`CREATE STAGE s URL = 'gcs://b/' STORAGE_INTEGRATION = access;
		CREATE TABLE t (id INT); CREATE PIPE p AS COPY INTO t FROM @s; DROP INTEGRATION access`), pipe.StalledPermission)
	laketest.Equal(t, stateAfter(integration), pipe.Running)
}
