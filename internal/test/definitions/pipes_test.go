package definitions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

func TestAnotherProcessDoesNotStopAPipe(t *testing.T) {
	folder := t.TempDir()
	l := laketest.Open(t, t.TempDir(), penstock.Options{LocalFolders: []string{folder}}).Define("id INT")
	query(t, l, `CREATE STAGE s URL = ?; CREATE PIPE p AS COPY INTO t FROM @s`, "file://"+filepath.ToSlash(folder))
	laketest.Check(t, os.WriteFile(filepath.Join(folder, "a.csv"), []byte("1\n"), 0o600))
	laketest.Check(t, os.Chtimes(filepath.Join(folder, "a.csv"), l.Now(), l.Now()))
	query(t, l, `ALTER PIPE p REFRESH`)

	peer := l.Peer(penstock.Options{})
	query(t, peer, `CREATE TABLE other (id INT)`)
	laketest.Equal(t, query(t, l, `SELECT PARSE_JSON(SYSTEM$PIPE_STATUS('p')):executionState::STRING`), "RUNNING")
	laketest.Check(t, peer.Drain(t.Context()))
	laketest.Equal(t, l.Rows(), "1")
}

func TestAPipeFollowsAStageThatGoMakesAgain(t *testing.T) {
	l, ctx := laketest.OnDisk(t, "name VARCHAR"), t.Context()
	query(t, l, `CREATE STAGE s FILE_FORMAT = (SKIP_HEADER = 1); CREATE PIPE p AS COPY INTO t FROM @s`)
	laketest.Check(t, l.DropStage(ctx, "s"))
	laketest.Check(t, laketest.Err(l.CreateStage(ctx, "s", "")))
	put(t, l.DB, "s", "a.csv", "Ann\nBo\n")
	query(t, l, `ALTER PIPE p REFRESH`)
	laketest.Check(t, l.Drain(ctx))
	laketest.Equal(t, l.Rows(), "Ann Bo")
}

func TestGoTakesTheFormatOfAStage(t *testing.T) {
	l, ctx := laketest.OnDisk(t, "name VARCHAR"), t.Context()
	query(t, l, `CREATE FILE FORMAT f SKIP_HEADER = 1; CREATE STAGE s FILE_FORMAT = f`)
	put(t, l.DB, "s", "bulk/a.csv", "name\nAnn\n")
	laketest.Check(t, laketest.Err(l.Copy(ctx, pipe.Copy{Into: "t", From: "s"})))
	put(t, l.DB, "s", "bulk/b.csv", "Bo\n")
	laketest.Check(t, laketest.Err(l.Copy(ctx, pipe.Copy{Into: "t", From: "s", Format: format.CSV{}})))

	load := pipe.Copy{Into: "t", From: "s", Prefix: "piped/"}
	p, err := l.CreatePipe(ctx, "p", load)
	laketest.Check(t, err)
	query(t, l, `ALTER FILE FORMAT f SET SKIP_HEADER = 2`)
	put(t, l.DB, "s", "piped/c.csv", "title\nname\nCy\n")
	query(t, l, `ALTER PIPE p REFRESH`)
	laketest.Check(t, p.Drain(ctx))
	laketest.Equal(t, l.Rows(), "Ann Bo Cy")

	// Its declaration matches, and so does its Definition, but not a format that it lacks.
	laketest.Check(t, laketest.Err(l.CreatePipe(ctx, "p", load)))
	filled, options, err := p.Definition(ctx)
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(l.CreatePipe(ctx, "p", filled, options)))
	load.Format = format.CSV{}
	laketest.Is(t, laketest.Err(l.CreatePipe(ctx, "p", load)), penstock.ErrDiffers)
}

func TestALoadIsPlannedAgainWhenItsFormatChanges(t *testing.T) {
	for name, load := range map[string]string{
		"COPY": `COPY INTO t FROM @s`,
		"pipe": `CREATE PIPE p AS COPY INTO t FROM @s; ALTER PIPE p REFRESH`,
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.OnDisk(t, "name VARCHAR")
			query(t, l, `CREATE FILE FORMAT f SKIP_HEADER = 1; CREATE STAGE s URL = 'test://' FILE_FORMAT = f`)
			l.Put("a.csv", "Ann\nBo\n")
			var once sync.Once
			l.Storage.Before = func(op, _ string, _ int64) (err error) {
				if op == "open" {
					once.Do(func() { err = exec(t.Context(), l, `ALTER FILE FORMAT f SET SKIP_HEADER = 0`) })
				}
				return err
			}
			query(t, l, load)
			laketest.Check(t, l.Drain(t.Context()))
			laketest.Equal(t, l.Rows(), "Ann Bo")
		})
	}
}

func TestDrainReportsAStoppedPipeThatHasFiles(t *testing.T) {
	l, ctx := laketest.OnDisk(t, "id INT, city VARCHAR"), t.Context()
	p, err := l.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{Columns: []string{"id", "city"}}), pipe.Options{AutoIngest: true})
	laketest.Check(t, err)
	laketest.Check(t, l.T.DropColumn(ctx, "city"))
	laketest.Check(t, l.Drain(ctx))

	l.Put("a.csv", "1,Oslo\n")
	laketest.Is(t, l.Drain(ctx), pipe.ErrNotRunning)
	laketest.Check(t, p.Pause(ctx))
	laketest.Check(t, l.Drain(ctx))
}

// queue is a cloud's queue with one event, which comes again until it is acknowledged.
type queue struct {
	stage.Opener
	acknowledged bool
}

func (q *queue) OpenQueue(context.Context, string, stage.Access) (stage.Subscription, error) {
	return q, nil
}
func (q *queue) Close() error { return nil }

func (q *queue) Receive(context.Context, bool) (stage.Delivery, error) {
	if q.acknowledged {
		return stage.Delivery{}, nil
	}
	acknowledge := func(context.Context) error {
		q.acknowledged = true
		return nil
	}
	return stage.Delivery{Events: []stage.Event{{Path: "s3://bucket/a.csv", Complete: true}}, Ack: acknowledge}, nil
}

func TestAFailedDrainSaysSoAndLosesNoEvent(t *testing.T) {
	options := fixedOptions()
	events := &queue{Opener: options.Backends[0]}
	options.Backends[0] = events

	template := openFaulty(t, "", options)
	query(t, template, `CREATE TABLE t (id INT); CREATE TABLE u (id INT); CREATE STAGE s URL = 's3://bucket/'`)
	for _, name := range []string{"t", "u"} {
		query(t, template, fmt.Sprintf(`
			CREATE NOTIFICATION INTEGRATION of_%[1]s TYPE = QUEUE NOTIFICATION_PROVIDER = AWS_SQS AWS_SQS_URL = 'http://127.0.0.1:1/123456789012/events';
			CREATE PIPE %[1]s AUTO_INGEST = TRUE INTEGRATION = of_%[1]s AS COPY INTO %[1]s FROM @s`, name))
	}
	put(t, template.DB, "s", "a.csv", "1\n")
	laketest.Check(t, template.Close())

	const both = `SELECT * FROM t UNION ALL SELECT * FROM u`
	for n, struck := 0, true; struck; n++ {
		events.acknowledged = false
		l := openFaulty(t, template.dir, options)
		var err error
		struck, err = l.with(t, failBegin, n, l.Drain)
		if err == nil && query(t, l, both) != "1 1" {
			t.Errorf("transaction %d failed, and Drain returned nil with a file unloaded", n)
		}
		if errors.Is(err, pipe.ErrNotRunning) {
			t.Errorf("transaction %d failed, and that passed for a stopped pipe: %v", n, err)
		}
		laketest.Check(t, l.Drain(t.Context()))
		laketest.Equal(t, query(t, l, both), "1 1")
		laketest.Check(t, l.Close())
	}
}

func TestAProcessWithNoCallbackSparesARefusedNotification(t *testing.T) {
	errBusy, delivered := errors.New("busy"), 0
	refusal := errBusy
	l := laketest.Open(t, t.TempDir(), penstock.Options{OnPipeError: func(context.Context, pipe.Notification) error {
		if refusal == nil {
			delivered++
		}
		return refusal
	}}).Define("id INT")
	ctx := t.Context()
	laketest.Check(t, laketest.Err(l.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{}), pipe.Options{AutoIngest: true})))
	l.Put("bad.csv", "one\n")
	for range 2 {
		laketest.Is(t, l.Drain(ctx), errBusy)
		l.Advance(10 * laketest.Day)
	}
	laketest.Check(t, l.Peer(penstock.Options{}).Drain(ctx))
	refusal = nil
	laketest.Check(t, l.Drain(ctx))
	laketest.Equal(t, delivered, 1)
}
