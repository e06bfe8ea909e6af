package pipe_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// awaitStatusIn asks a DB for the status of the pipe "p" until the status fits.
func awaitStatusIn(t *testing.T, db *penstock.DB, state pipe.State, workers int) pipe.Status {
	t.Helper()
	p, err := db.Pipe(t.Context(), "p")
	laketest.Check(t, err)
	polls := time.NewTicker(5 * time.Millisecond)
	defer polls.Stop()
	for deadline := time.Now().Add(20 * time.Second); ; <-polls.C {
		status, err := p.Status(t.Context())
		laketest.Check(t, err)
		if status.State == state && status.Workers == workers {
			return status
		}
		if time.Now().After(deadline) {
			t.Fatalf("the status is %+v, want %s with %d workers", status, state, workers)
		}
	}
}

func runUntilStopped(t *testing.T, db *penstock.DB) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- db.Run(ctx) }()
	return func() {
		cancel()
		laketest.Check(t, <-ended)
	}
}

func TestStatusIsTheSameInEveryProcess(t *testing.T) {
	for lack, test := range map[string]struct {
		remove func(*penstock.Options)
		state  pipe.State
	}{
		"TWICE":        {func(o *penstock.Options) { o.Functions = nil }, pipe.StalledCompilation},
		"Backends":     {func(o *penstock.Options) { o.Backends = nil }, pipe.StalledInitialization},
		"CREDENTIALS":  {func(o *penstock.Options) { o.Credentials = nil }, pipe.StalledPermission},
		"EventSources": {func(o *penstock.Options) { o.EventSources = nil }, pipe.StoppedEventSourceMissing},
	} {
		t.Run(lack, func(t *testing.T) {
			ctx, dir := t.Context(), t.TempDir()
			open := func(options penstock.Options) *penstock.DB {
				db, err := laketest.OpenDB(t, dir, options)
				laketest.Check(t, err)
				t.Cleanup(func() { laketest.Check(t, db.Close()) })
				return db
			}
			credentials := stage.Credentials{Token: "token"}
			options := penstock.Options{
				Functions:    map[string]any{"twice": func(n int64) int64 { return 2 * n }},
				Backends:     []stage.Opener{anyCredentials{stage.Mount("bucket", stage.Memory(nil))}},
				Credentials:  map[string]stage.Credentials{"in": credentials},
				EventSources: map[string]stage.EventSource{"events": silentEvents{}},
			}
			service := open(options)
			_, err := service.CreateTable(ctx, "t", laketest.Columns("id INT"))
			laketest.Check(t, err)
			in, err := service.CreateStage(ctx, "in", "bucket://b/", stage.Access{Credentials: credentials})
			laketest.Check(t, err)
			p, err := service.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{Select: []string{"twice($1::INT)"}}), pipe.Options{AutoIngest: true, Events: "events"})
			laketest.Check(t, err)
			_, err = in.Put(ctx, "a.csv", strings.NewReader("1\n"))
			laketest.Check(t, err)
			_, err = p.InsertFiles(ctx, "a.csv")
			laketest.Check(t, err)
			test.remove(&options)
			lacking, observer := open(options), open(penstock.Options{ReadOnly: true})

			if err := lacking.Drain(ctx); !errors.Is(err, pipe.ErrNotRunning) {
				t.Errorf("with no worker, Drain gives %v", err)
			}
			if status := awaitStatusIn(t, observer, pipe.Running, 0); !status.Unattended || status.Pending != 1 || status.Fault != "" {
				t.Errorf("with no worker, the status is %+v", status)
			}

			stopLacking := runUntilStopped(t, lacking)
			for _, db := range []*penstock.DB{observer, service, lacking} {
				if status := awaitStatusIn(t, db, test.state, 0); !strings.Contains(status.Error, lack) {
					t.Errorf("the cause is %q", status.Error)
				}
			}

			stopService := runUntilStopped(t, service)
			for _, db := range []*penstock.DB{observer, service, lacking} {
				awaitStatusIn(t, db, pipe.Running, 1)
			}
			stopLacking()
			laketest.Check(t, lacking.Drain(ctx))
			entries, err := p.Wait(ctx, "a.csv")
			laketest.Check(t, err)
			if entries[0].RowsLoaded != 1 {
				t.Errorf("the outcome is %+v", entries[0])
			}
			stopService()

			// What this process lacks must not hide what holds for all.
			laketest.Check(t, p.Pause(ctx))
			awaitStatusIn(t, observer, pipe.Paused, 0)
			laketest.Check(t, service.DropStage(ctx, "in"))
			awaitStatusIn(t, observer, pipe.StoppedStageDropped, 0)
		})
	}
}

// anyCredentials opens its storage whatever the access.
type anyCredentials struct{ stage.Opener }

func (o anyCredentials) Open(ctx context.Context, url string, _ stage.Access) (stage.Backend, error) {
	return o.Opener.Open(ctx, url, stage.Access{})
}

type silentEvents struct{}

func (silentEvents) Receive(ctx context.Context, wait bool) (stage.Delivery, error) {
	if wait {
		<-ctx.Done()
	}
	return stage.Delivery{}, ctx.Err()
}

// deniedListing is a backend as a process with the wrong identity finds it.
type deniedListing struct{ stage.Backend }

func (deniedListing) List(context.Context, string, string) ([]stage.File, string, error) {
	return nil, "", stage.ErrDenied
}

func TestADrainWithFewerRightsDoesNotStallAServicesPipe(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	service := laketest.Open(t, dir, penstock.Options{}).Define("id INT")
	_, err := service.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{}), pipe.Options{AutoIngest: true, Poll: time.Hour})
	laketest.Check(t, err)
	defer runUntilStopped(t, service.DB)()
	visitor, err := laketest.OpenDB(t, dir, penstock.Options{Backends: []stage.Opener{stage.Mount("test", deniedListing{stage.Memory(nil)})}})
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, visitor.Close()) })
	awaitStatusIn(t, visitor, pipe.Running, 1)
	if err := visitor.Drain(ctx); !errors.Is(err, stage.ErrDenied) {
		t.Errorf("Drain gives %v", err)
	}
	if status := awaitStatusIn(t, service.DB, pipe.Running, 1); status.EventError != "" {
		t.Errorf("the service shows %q", status.EventError)
	}
}
