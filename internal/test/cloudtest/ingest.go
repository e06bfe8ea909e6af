package cloudtest

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// Cloud is an empty folder and an empty queue on emulators.
type Cloud struct {
	Storage
	// Credentials are Access's as a statement has them: CREDENTIALS = (...).
	Credentials string
	// Queue is the options of its notification integration, from NOTIFICATION_PROVIDER
	// on, with an ENDPOINT if it needs one, and CREDENTIALS. Address is what they name.
	Queue, Address string
	// QueueEndpoint is where the requests for the queue go.
	QueueEndpoint string
	// Announce sends the cloud's message for a file at that path in the folder.
	// The emulator may have sent one too.
	Announce func(path string)
	// Garble sends a message that cannot be read.
	Garble func()
	// Outstanding counts the messages that are not deleted, leased ones too.
	Outstanding func() int
}

// RunIngest checks that uploads end as rows, exactly once, through the queue.
func RunIngest(t *testing.T, newCloud func(*testing.T) Cloud) {
	for name, check := range map[string]func(*rig){
		"RepeatedMessagesAndFailingStorage": repeatedMessagesAndFailingStorage, "ABacklogDrains": aBacklogDrains,
		"SecretsAreNotStored": secretsAreNotStored, "UnderRun": underRun,
	} {
		t.Run(name, func(t *testing.T) { check(newRig(t, newCloud(t))) })
	}
}

// rig has two pipes on one queue: A from a/ into a, and B from b/ into b.
type rig struct {
	Cloud
	*laketest.Lake
	t       *testing.T
	dir     string
	proxy   *Proxy // before the storage, for the lake alone
	bucket  *stage.Stage
	options penstock.Options
	log     bytes.Buffer
}

func newRig(t *testing.T, c Cloud) *rig {
	r := &rig{Cloud: c, t: t, dir: t.TempDir(), proxy: NewProxy(t, c.Access.Endpoint), bucket: c.open(t, c.Access.Endpoint)}
	r.options = penstock.Options{Backends: []stage.Opener{c.Opener}, Logger: slog.New(slog.NewTextHandler(&r.log, nil))}
	r.Lake = laketest.Open(t, r.dir, r.options)
	r.define()
	return r
}

func (r *rig) define() {
	r.exec(`CREATE NOTIFICATION INTEGRATION IF NOT EXISTS events TYPE = QUEUE ENABLED = TRUE %s;
		CREATE STAGE IF NOT EXISTS landing URL = '%s' ENDPOINT = '%s' %s;
		CREATE TABLE IF NOT EXISTS a (n INT); CREATE TABLE IF NOT EXISTS b (n INT);
		CREATE PIPE IF NOT EXISTS a AUTO_INGEST = TRUE INTEGRATION = 'EVENTS' AS COPY INTO a FROM @landing/a/;
		CREATE PIPE IF NOT EXISTS b AUTO_INGEST = TRUE INTEGRATION = 'EVENTS' AS COPY INTO b FROM @landing/b/`, r.Queue, r.URL, r.proxy.URL, r.Credentials)
}

func (r *rig) exec(format string, args ...any) string {
	r.t.Helper()
	rows, err := r.Exec(r.t.Context(), fmt.Sprintf(format, args...))
	laketest.Check(r.t, err)
	return laketest.Drain(r.t, rows)
}

func (r *rig) upload(path string, n int) {
	r.t.Helper()
	laketest.Check(r.t, laketest.Err(r.bucket.Put(r.t.Context(), path, strings.NewReader(fmt.Sprintln(n)))))
	r.Announce(path)
}

func (r *rig) wantRows(want string) {
	r.t.Helper()
	laketest.Equal(r.t, r.exec(`SELECT 'a', n FROM a UNION ALL SELECT 'b', n FROM b ORDER BY 1, 2`), want)
}

func (r *rig) pipeA() *pipe.Pipe {
	r.t.Helper()
	p, err := r.Pipe(r.t.Context(), "a")
	laketest.Check(r.t, err)
	return p
}

func (r *rig) status() pipe.Status {
	r.t.Helper()
	status, err := r.pipeA().Status(r.t.Context())
	laketest.Check(r.t, err)
	return status
}

// A message is deleted once its file is queued, so however long the file then
// takes, no lease can run out and bring it back.
func repeatedMessagesAndFailingStorage(r *rig) {
	t, ctx := r.t, r.t.Context()
	const odd = "a/dt=2026-01-01/a b+c 100%41.csv"
	r.upload(odd, 1)
	r.Garble()
	r.Announce(odd)
	r.upload("b/2.csv", 2)
	r.upload("elsewhere/3.csv", 3)

	r.proxy.Status.Store(http.StatusBadGateway)
	laketest.Is(t, r.Drain(ctx), stage.ErrTransient)
	laketest.Equal(t, r.Outstanding(), 0)
	status := r.status()
	laketest.Equal(t, fmt.Sprintln(status.State, status.Pending, status.Unreadable, status.EventSource, status.EventError), fmt.Sprintln(pipe.StalledExecution, 1, 1, r.Address, ""))
	laketest.Equal(t, status.LastReceivedTime.IsZero(), false)
	laketest.Equal(t, strings.Contains(r.log.String(), "a message is unreadable"), true)
	r.wantRows("")

	r.proxy.Status.Store(0)
	r.Reopen(r.options)
	r.define()
	laketest.Check(t, r.Drain(ctx))
	r.wantRows("a|1 b|2")
	r.Announce(odd)
	laketest.Check(t, r.Drain(ctx))
	r.wantRows("a|1 b|2")
	laketest.Equal(t, r.Outstanding(), 0)
	laketest.Equal(t, r.status().State, pipe.Running)
	r.wantNoSecret(t, r.log.String())
}

// Few messages are held at a time, so a backlog of many pulls drains, even into a paused pipe.
func aBacklogDrains(r *rig) {
	const files = 70
	r.exec(`ALTER PIPE a SET PIPE_EXECUTION_PAUSED = TRUE`)
	for n := range files {
		r.upload(fmt.Sprintf("a/%d.csv", n), n)
	}
	laketest.Check(r.t, r.Drain(r.t.Context()))
	laketest.Equal(r.t, r.Outstanding(), 0)
	laketest.Equal(r.t, r.status().Pending, files)
	r.exec(`ALTER PIPE a SET PIPE_EXECUTION_PAUSED = FALSE`)
	laketest.Check(r.t, r.Drain(r.t.Context()))
	laketest.Equal(r.t, r.exec(`SELECT COUNT(*), SUM(n) FROM a`), fmt.Sprintf("%d|%d", files, files*(files-1)/2))
}

func secretsAreNotStored(r *rig) {
	t, ctx := r.t, r.t.Context()
	r.wantNoSecret(t, r.exec(`SHOW STAGES`)+r.exec(`DESC STAGE landing`)+r.exec(`DESC INTEGRATION events`)+r.exec(`SHOW PIPES`))
	r.Reopen(r.options)
	files, _ := filepath.Glob(filepath.Join(r.dir, "catalog.db*"))
	laketest.Equal(t, len(files) > 0, true)
	for _, file := range files {
		content, err := os.ReadFile(file)
		laketest.Check(t, err)
		r.wantNoSecret(t, string(content))
	}

	r.upload("a/1.csv", 1)
	laketest.Says(t, laketest.Err(r.Exec(ctx, `LIST @landing`)), `the stage "LANDING" lacks its CREDENTIALS`)
	laketest.Equal(t, r.status().State, pipe.StalledPermission)
	r.exec(`ALTER STAGE landing SET %s`, r.Credentials)
	laketest.Equal(t, strings.Contains(r.status().Error, `the integration "EVENTS" lacks its CREDENTIALS`), true)
	laketest.Says(t, r.Drain(ctx), `the integration "EVENTS" lacks its CREDENTIALS`)
	r.wantRows("")

	landing, events := r.Access.Credentials, r.Access.Credentials
	landing.Endpoint, events.Endpoint = r.proxy.URL, r.QueueEndpoint
	r.options.Credentials = map[string]stage.Credentials{"landing": landing, "events": events}
	r.Reopen(r.options)
	laketest.Check(t, r.Drain(ctx))
	r.wantRows("a|1")
}

func underRun(r *rig) {
	ctx, stop := context.WithTimeout(r.t.Context(), time.Minute)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { _ = r.Run(ctx) }) // it fails only on a closed DB
	r.upload("a/1.csv", 1)
	laketest.Check(r.t, laketest.Err(r.pipeA().Wait(ctx, "a/1.csv")))
	r.wantRows("a|1")
}
