package statement_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
)

// postOffice is an S3 in memory, all of whose queues are one.
type postOffice struct {
	stage.Opener
	waiting   []stage.Event
	meanwhile func() // is called while a Receive that has events is under way
}

func (o *postOffice) OpenQueue(context.Context, string, stage.Access) (stage.Subscription, error) {
	return o, nil
}

func (o *postOffice) Receive(context.Context, bool) (d stage.Delivery, _ error) {
	if d.Events, o.waiting = o.waiting, nil; len(d.Events) > 0 {
		o.meanwhile()
	}
	return d, nil
}

func (*postOffice) Close() error { return nil }

func TestIntegrationsOfOneQueueKeepEachOthersMessages(t *testing.T) {
	for _, change := range []string{
		`ALTER INTEGRATION a SET AWS_SQS_URL = 'another'`, `ALTER INTEGRATION a SET ENABLED = FALSE`, `DROP INTEGRATION a`,
		`ALTER INTEGRATION b SET ENABLED = FALSE`,
	} {
		t.Run(change, func(t *testing.T) {
			office := &postOffice{Opener: stage.Mount("s3", stage.Memory(nil)), waiting: []stage.Event{{Path: "s3://bucket/b/1.csv"}}}
			l := laketest.Open(t, "", penstock.Options{Backends: []stage.Opener{office}})
			lastResultOf(t, l, `CREATE TABLE t (n INT); CREATE STAGE s URL = 's3://bucket/'`)
			for _, name := range []string{"a", "b"} {
				lastResultOf(t, l, fmt.Sprintf(`CREATE NOTIFICATION INTEGRATION %s TYPE = QUEUE ENABLED = TRUE NOTIFICATION_PROVIDER = AWS_SQS AWS_SQS_URL = 'one';
					CREATE PIPE %[1]s AUTO_INGEST = TRUE INTEGRATION = '%[1]s' AS COPY INTO t FROM @s/%[1]s/`, name))
			}
			office.meanwhile = func() { lastResultOf(t, l, change) }
			a, err := l.Pipe(t.Context(), "a")
			laketest.Check(t, err)
			_ = a.Drain(t.Context()) // which some of the changes stop

			b, err := l.Pipe(t.Context(), "b")
			laketest.Check(t, err)
			status, err := b.Status(t.Context())
			laketest.Check(t, err)
			laketest.Equal(t, status.Pending, 1)
		})
	}
}

func TestAnAnnouncedFileThatCannotBeReadIsInTheHistory(t *testing.T) {
	office := &postOffice{Opener: stage.Mount("s3", stage.Memory(nil)), waiting: []stage.Event{{Path: "s3://bucket/in//a.csv"}}, meanwhile: func() {}}
	l := laketest.Open(t, "", penstock.Options{Backends: []stage.Opener{office}})
	lastResultOf(t, l, `CREATE TABLE t (n INT); CREATE STAGE s URL = 's3://bucket/in/';
		CREATE NOTIFICATION INTEGRATION q TYPE = QUEUE ENABLED = TRUE NOTIFICATION_PROVIDER = AWS_SQS AWS_SQS_URL = 'one';
		CREATE PIPE p AUTO_INGEST = TRUE INTEGRATION = 'Q' AS COPY INTO t FROM @s`)
	laketest.Check(t, l.Drain(t.Context()))
	rows, err := l.Exec(t.Context(), `SELECT first_error_message
		FROM TABLE(INFORMATION_SCHEMA.COPY_HISTORY(TABLE_NAME => 't', START_TIME => DATEADD(hour, -1, CURRENT_TIMESTAMP())))`)
	laketest.Check(t, err)
	if history := laketest.Drain(t, rows); !strings.Contains(history, `"/a.csv": invalid path: it must be relative to the stage`) {
		t.Errorf("the history is %q", history)
	}
}
