package crash

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/internal/test/testenv"
)

const childVariable = "PENSTOCK_CRASH_CHILD"

// order is what a child is to do with the lake in Dir: one of these, or a step by its name.
type order struct{ Dir, Do string }

const (
	doOpen  = opening
	doLook  = "look"
	doClose = "close"
)

type reply struct {
	Err, Leak string
	State     state
}

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	if err := submit(); err != nil {
		log.Fatal(err)
	}
	ctx, p := context.Background(), &program{}
	for orders := json.NewDecoder(os.Stdin); orders.More(); {
		var o order
		var r reply
		err := orders.Decode(&o)
		if o.Dir != p.dir {
			p = &program{dir: o.Dir}
		}
		if i := slices.IndexFunc(script, func(s step) bool { return s.name == o.Do }); i >= 0 {
			err = script[i].do(ctx, p)
		} else if err == nil {
			r.State, err = p.look(ctx)
		}
		if err != nil {
			r.Err = err.Error()
		}
		if o.Do == doClose {
			if leak := leaktest.Find(); leak != nil {
				r.Leak = leak.Error()
			}
		} else if p.DB != nil && charged(p.DB) > 0 {
			r.Leak = "some of the memory budget"
		}
		if json.NewEncoder(os.Stdout).Encode(r) != nil {
			break
		}
	}
}

// child is a traced process that runs the script's steps on a disk.
type child struct {
	t       *testing.T
	pid     int
	orders  *json.Encoder
	replies *json.Decoder
	stop    func()

	mu   sync.Mutex
	dir  string
	disk *disk
	// before sees each call on the disk, and each reply as a nil call.
	before func(*systemCall) verdict
}

func startChild(t *testing.T) *child {
	c := &child{t: t}
	c.start()
	t.Cleanup(func() { c.stop() })
	return c
}

func (c *child) start() {
	t := c.t
	theirOrders, orders, err := os.Pipe()
	laketest.Check(t, err)
	replies, theirReplies, err := os.Pipe()
	laketest.Check(t, err)
	command := exec.Command("/proc/self/exe")
	// One thread at work keeps the order of the calls much the same from run to run.
	command.Env = append(os.Environ(), childVariable+"=1", "GOMAXPROCS=1")
	command.Stdin, command.Stdout, command.Stderr = theirOrders, theirReplies, os.Stderr
	pid, ended, err := trace(command, c.judge)
	if errors.Is(err, syscall.EPERM) {
		testenv.Missing(t, "this process may not trace its child")
	}
	laketest.Check(t, errors.Join(err, theirOrders.Close(), theirReplies.Close()))
	c.pid, c.orders, c.replies = pid, json.NewEncoder(orders), json.NewDecoder(replies)
	c.stop = func() { laketest.Check(t, errors.Join(orders.Close(), <-ended, replies.Close())) }
}

// use moves the child to another folder, all of which is synced.
func (c *child) use(dir string) *disk {
	dir, err := filepath.EvalSymlinks(dir)
	laketest.Check(c.t, err)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dir, c.disk = dir, newDisk(c.t, dir)
	return c.disk
}

func (c *child) watch(before func(*systemCall) verdict) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.before = before
}

func (c *child) judge(call systemCall) (v verdict) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if call.handle != "" && !strings.HasPrefix(call.path, c.dir) {
		if c.before != nil && strings.HasSuffix(call.handle, "/fd/1") {
			c.before(nil)
		}
		return v
	}
	if c.before != nil {
		v = c.before(&call)
	}
	if call.effect == syncs {
		done := c.disk.sync(call.handle)
		v.succeeded = func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			done()
		}
	}
	return v
}

var errKilled = errors.New("the process was killed")

// do starts another process if this one is killed.
func (c *child) do(what string) (state, error) {
	var r reply
	laketest.Check(c.t, c.orders.Encode(order{c.dir, what}))
	if err := c.replies.Decode(&r); errors.Is(err, io.EOF) {
		c.stop()
		c.start()
		return state{}, errKilled
	} else if err != nil {
		c.t.Fatal(err)
	}
	if r.Leak != "" {
		c.t.Errorf("after %q, it holds on to %s", what, r.Leak)
	}
	if r.Err != "" {
		return state{}, errors.New(r.Err)
	}
	return r.State, nil
}

func (c *child) must(when, what string) state {
	c.t.Helper()
	s, err := c.do(what)
	if err != nil {
		c.t.Fatalf("%s, %q failed: %v", when, what, err)
	}
	return s
}

// openFiles returns those in the child's folder.
func (c *child) openFiles() (paths []string) {
	handles, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", c.pid))
	laketest.Check(c.t, err)
	for _, handle := range handles {
		if path, _ := os.Readlink(handle); strings.HasPrefix(path, c.dir) {
			paths = append(paths, path)
		}
	}
	return paths
}
