//go:build unix

package cluster

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

const deploymentVariable = "PENSTOCK_TEST_DEPLOYMENT"

func TestMain(m *testing.M) {
	if text := os.Getenv(deploymentVariable); text != "" {
		var d deployment
		fmt.Fprintln(os.Stderr, "worker:", errors.Join(json.Unmarshal([]byte(text), &d), d.work(context.Background())))
		os.Exit(1)
	}
	m.Run()
}

// deployment is what every worker is started with.
type deployment struct {
	Catalog, Schema, Storage string
	Endpoint                 string
	Lease                    time.Duration
}

func (d *deployment) options(before tracer) (*penstock.Options, error) {
	catalog, err := traced(d.Catalog, before)
	options := &penstock.Options{Catalog: catalog, CatalogSchema: d.Schema, Lease: d.Lease, Storage: d.Storage, Backends: []stage.Opener{s3.Opener{}}}
	if d.Endpoint != "" {
		options.StorageAccess = stage.Access{Endpoint: d.Endpoint, Credentials: stage.Credentials{KeyID: "dummy-id", SecretKey: "dummy-secret"}}
	}
	return options, err
}

func (d *deployment) open(t testing.TB, adjust func(*penstock.Options)) *penstock.DB {
	options, err := d.options(func(string) {})
	laketest.Check(t, err)
	adjust(options)
	db, err := penstock.Open(t.Context(), "", options)
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, errors.Join(db.Close(), options.Catalog.Close())) })
	return db
}

// An order goes from the test to a worker, which answers with a line when it is done.
type order struct {
	// Trap is part of a statement. Of the workers that come to it, the one that
	// can delete the file Bait says "trapped", and does not send it until Release.
	Trap, Bait string
	Release    bool
	// Channel is to be fed up to the row Last.
	Channel string
	Last    int
}

// work runs the pipes and takes orders, until the test is gone.
func (d *deployment) work(ctx context.Context) error {
	var trap atomic.Pointer[order]
	released := make(chan struct{})
	options, err := d.options(func(statement string) {
		if o := trap.Load(); o != nil && strings.Contains(statement, o.Trap) && os.Remove(o.Bait) == nil {
			fmt.Println("trapped")
			<-released
		}
	})
	if err != nil {
		return err
	}
	db, err := penstock.Open(ctx, "", options)
	if err != nil {
		return err
	}
	into, err := db.Table(ctx, "t")
	if err != nil {
		return err
	}
	go db.Run(ctx) //nolint:errcheck // it fails only if the DB is closed
	for orders := json.NewDecoder(os.Stdin); ; {
		var o order
		if err := orders.Decode(&o); err != nil {
			return err
		}
		if o.Release {
			released <- struct{}{}
			continue
		}
		if o.Channel == "" {
			trap.Store(&o)
			fmt.Println("armed")
			continue
		}
		go func() {
			err := db.Ingest(ctx, into, o.Channel, o, channel.IngestOptions{Options: channel.Options{MaxLag: 10 * time.Millisecond}})
			if err != nil && !errors.Is(err, channel.ErrFenced) {
				fmt.Println("failed:", err)
			}
			fmt.Println("fed", o.Channel)
		}()
	}
}

// Read makes an order the channel's source.
func (o order) Read(_ context.Context, after string) iter.Seq2[channel.Message, error] {
	return func(yield func(channel.Message, error) bool) {
		n, _ := strconv.Atoi(after) // none is 0
		for n++; n <= o.Last; n++ {
			if !yield(channel.Message{Rows: channel.NDJSON(fmt.Appendf(nil, `{"source":%q,"n":%d}`, o.Channel, n)), Position: strconv.Itoa(n)}, nil) {
				return
			}
		}
	}
}

// worker is the test's side of a worker process.
type worker struct {
	*exec.Cmd
	t      testing.TB
	orders io.Writer
}

type answer struct {
	from *worker
	line string
}

func (d *deployment) start(t testing.TB, answers chan<- answer, environment ...string) *worker {
	w := &worker{Cmd: exec.Command(os.Args[0]), t: t}
	text, err := json.Marshal(d)
	w.Env, w.Stderr = append(append(os.Environ(), environment...), deploymentVariable+"="+string(text)), os.Stderr
	in, inErr := w.StdinPipe()
	out, outErr := w.StdoutPipe()
	laketest.Check(t, errors.Join(err, inErr, outErr, w.Start()))
	w.orders = in
	go func() {
		for lines := bufio.NewScanner(out); lines.Scan(); {
			answers <- answer{w, lines.Text()}
		}
	}()
	t.Cleanup(w.kill)
	return w
}

func (w *worker) order(o order) { laketest.Check(w.t, json.NewEncoder(w.orders).Encode(o)) }

func (w *worker) kill() {
	if w.ProcessState != nil {
		return
	}
	if err := errors.Join(w.Process.Kill(), w.Wait()); w.ProcessState.Exited() {
		w.t.Errorf("a worker ended before it was killed: %v", err)
	}
}
