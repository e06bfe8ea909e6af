package process_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

const siteVariable = "PENSTOCK_TEST_CRASH_SITE"

// A step is a point in a worker's progress. The worker prints each, and goes on
// only when the test answers.
type step string

const (
	starting      step = "starting"
	queueing      step = "queueing"
	acknowledging step = "acknowledging"
	acknowledged  step = "acknowledged"
	writing       step = "writing"
	committing    step = "committing"
	committed     step = "committed"
	notifying     step = "notifying"
	idle          step = "idle" // no event waits, and no file is queued
)

// site is the folder of all that outlives a worker.
type site string

func (s site) path(parts ...string) string { return filepath.Join(string(s), filepath.Join(parts...)) }

func (s site) append(name, text string) error {
	file, err := os.OpenFile(s.path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(laketest.Err(file.WriteString(text)), file.Close())
}

func (s site) open(ctx context.Context, reach func(step)) (*penstock.DB, error) {
	var scanned atomic.Int64
	return penstock.Open(ctx, s.path("lake"), &penstock.Options{
		EventSources: map[string]stage.EventSource{"log": eventLog{s, reach}},
		Logger:       slog.New(slog.NewTextHandler(loadLog(reach), nil)),
		OnPipeError: func(_ context.Context, n pipe.Notification) (err error) {
			reach(notifying)
			for _, m := range n.Messages {
				err = errors.Join(err, s.append("notified", m.FileName+"\n"))
			}
			return err
		},
		// Who asks for the time shows the steps that no other option does.
		Now: func() time.Time {
			caller, _, _, _ := runtime.Caller(1)
			switch name := runtime.FuncForPC(caller).Name(); {
			case strings.HasSuffix(name, ".enqueue"):
				reach(queueing)
			case strings.HasSuffix(name, "/load.(*Prepared).describe"):
				reach(committing)
			case strings.Contains(name, "/load.") && scanned.Add(1)%10 == 0: // each file's StartScanTime
				reach(writing)
			}
			return time.Now()
		},
	})
}

// loadLog takes a pipe's log record of a load for the end of its commit.
type loadLog func(step)

func (reach loadLog) Write(record []byte) (int, error) {
	if bytes.Contains(record, []byte(`msg="pipe load"`)) {
		reach(committed)
	}
	return len(record), nil
}

// eventLog is a durable queue: a file of URLs, and a position that only Ack moves.
type eventLog struct {
	site
	reach func(step)
}

// Receive gives half of what is waiting. It leaves it to the DB to ask again.
func (l eventLog) Receive(context.Context, bool) (d stage.Delivery, err error) {
	position, positionErr := os.ReadFile(l.path("position"))
	from, numberErr := strconv.Atoi(string(position))
	log, logErr := os.ReadFile(l.path("events"))
	if err := errors.Join(positionErr, numberErr, logErr); err != nil {
		return d, err
	}
	urls := strings.Split(string(log[from:]), "\n") // the last is empty, or half written
	if len(urls) == 1 {
		l.reach(idle)
		return d, nil
	}
	to := from
	for _, url := range urls[:len(urls)/2] {
		d.Events, to = append(d.Events, stage.Event{Path: url, Complete: true}), to+len(url)+1
	}
	d.Ack = func(context.Context) error {
		l.reach(acknowledging)
		defer l.reach(acknowledged)
		draft := l.path(fmt.Sprint("position.", os.Getpid()))
		if err := os.WriteFile(draft, []byte(strconv.Itoa(to)), 0o600); err != nil {
			return err
		}
		return os.Rename(draft, l.path("position"))
	}
	return d, nil
}

// work is the worker's side: it runs the pipes until it is killed.
func (s site) work(t *testing.T) {
	var db *penstock.DB
	var turn sync.Mutex
	reach := func(at step) {
		if at == idle && !queuesAreEmpty(t.Context(), db) {
			return
		}
		turn.Lock()
		defer turn.Unlock()
		fmt.Println(at)
		if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
			os.Exit(1) // the test is gone
		}
	}
	reach(starting)
	db, err := s.open(t.Context(), reach)
	laketest.Check(t, err)
	t.Fatal("Run returned: ", db.Run(t.Context()))
}

func queuesAreEmpty(ctx context.Context, db *penstock.DB) bool {
	for _, name := range crashPipes {
		p, err := db.Pipe(ctx, name)
		if err != nil {
			return false
		}
		if status, err := p.Status(ctx); err != nil || status.Pending > 0 {
			return false
		}
	}
	return true
}

// worker is the test's side of a worker process.
type worker struct {
	command *exec.Cmd
	answers io.Writer
	steps   chan step
	held    bool // at a step that has had no answer
}

func (s site) start(t *testing.T) *worker {
	command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), siteVariable+"="+string(s), "GORACE=halt_on_error=1")
	command.Stderr = os.Stderr
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	laketest.Check(t, errors.Join(inErr, outErr, command.Start()))
	w := &worker{command: command, answers: in, steps: make(chan step)}
	go func() {
		defer close(w.steps)
		for lines := bufio.NewScanner(out); lines.Scan(); {
			if strings.Contains(lines.Text(), " ") {
				fmt.Fprintln(os.Stderr, lines.Text()) // its test has failed
			} else {
				w.steps <- step(lines.Text())
			}
		}
	}()
	t.Cleanup(func() { w.kill(t) })
	return w
}

func (w *worker) kill(t *testing.T) {
	if w.command.ProcessState != nil {
		return
	}
	err := w.command.Process.Kill()
	for range w.steps {
	}
	if waitErr := w.command.Wait(); err != nil || runtime.GOOS != "windows" && w.command.ProcessState.Exited() {
		t.Errorf("a worker ended before it was killed: %v", errors.Join(err, waitErr))
	}
}

// advance lets one worker or two go on. It returns the first to reach the step,
// held there, or nil once the time is up.
func advance(t *testing.T, to step, limit time.Duration, a, b *worker) *worker {
	t.Helper()
	if b == nil {
		b = a
	}
	for timeUp := time.After(limit); ; {
		for _, w := range []*worker{a, b} {
			if w.held {
				laketest.Check(t, laketest.Err(w.answers.Write([]byte{0})))
				w.held = false
			}
		}
		w, at := a, step("")
		select {
		case at = <-a.steps:
		case at = <-b.steps:
			w = b
		case <-timeUp:
			return nil
		}
		if at == "" {
			t.Fatal("a worker ended by itself")
		}
		if w.held = true; at == to {
			return w
		}
	}
}

// await is advance to a step that must come.
func await(t *testing.T, to step, a, b *worker) *worker {
	t.Helper()
	w := advance(t, to, time.Minute, a, b)
	if w == nil {
		t.Fatalf("no worker reached the step %q", to)
	}
	return w
}
