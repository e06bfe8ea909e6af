package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/pipe"
)

// What a proxy does with a COMMIT.
const (
	passOn      = iota
	dropReply   // after the server has committed
	dropRequest // so that the server rolls back
	deliverLate // after the client has come back to ask
	fates
)

// proxy breaks connections at their COMMITs, at random.
type proxy struct {
	server string
	asked  chan struct{} // a client is settling a commit

	mu     sync.Mutex
	random *rand.Rand
	counts [fates]int
}

func newProxy(t *testing.T) (*proxy, string) {
	address, err := url.Parse(testenv.PostgresURL(t))
	laketest.Check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	laketest.Check(t, err)
	p := &proxy{server: address.Host, asked: make(chan struct{}), random: rand.New(rand.NewPCG(1, 2))}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.relay(client)
		}
	}()
	address.Host = listener.Addr().String()
	return p, address.String()
}

func (p *proxy) nextFate() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	fate := []int{passOn, passOn, passOn, passOn, dropReply, dropReply, dropRequest, deliverLate}[p.random.IntN(8)]
	p.counts[fate]++
	return fate
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (p *proxy) relay(client net.Conn) {
	defer client.Close() //nolint:errcheck // a relay has nobody to tell
	server, err := net.Dial("tcp", p.server)
	if err != nil {
		return
	}
	defer server.Close() //nolint:errcheck // likewise
	var mute atomic.Bool
	replied := make(chan struct{})
	go func() {
		defer close(replied)
		_, _ = io.Copy(writerFunc(func(reply []byte) (int, error) {
			if mute.Load() {
				return 0, io.EOF
			}
			return client.Write(reply)
		}), server)
		_ = client.Close()
	}()
	_, _ = io.Copy(writerFunc(func(request []byte) (int, error) {
		if bytes.Contains(request, []byte("INSERT INTO commits (id, aborted) VALUES ($1, TRUE)")) {
			select {
			case p.asked <- struct{}{}:
			default:
			}
		}
		fate := passOn
		if bytes.HasSuffix(request, []byte("commit\x00")) {
			fate = p.nextFate()
		}
		switch fate {
		case passOn:
			return server.Write(request)
		case dropRequest:
			return 0, io.EOF
		case deliverLate:
			_ = client.Close()
			select {
			case <-p.asked:
			case <-time.After(50 * time.Millisecond): // a lease is not settled, and a prepared statement is not seen
			}
		}
		mute.Store(true)
		_, _ = server.Write(request)
		<-replied
		return 0, io.EOF
	}), client)
}

func TestLostRepliesToCommitCauseNoLossAndNoDuplicates(t *testing.T) {
	s, ctx := newSite(t, time.Hour), t.Context()
	p, address := newProxy(t)
	l := s.peer(testenv.Connect(t, address))
	loader, err := l.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{Prefix: "piped/"}))
	laketest.Check(t, err)
	ch, err := l.OpenChannel(ctx, l.T, "c")
	laketest.Check(t, err)

	var want []string
	next := func() string {
		want = append(want, strconv.Itoa(len(want)))
		return want[len(want)-1]
	}
	for round := range 15 {
		name := strconv.Itoa(round)
		l.Put("bulk/"+name, next())
		laketest.Equal(t, l.Load(pipe.Copy{Prefix: "bulk/", Force: true, Purge: true}).RowsLoaded, 1)
		l.Put("piped/"+name, next())
		laketest.Check(t, errors.Join(laketest.Err(loader.InsertFiles(ctx, "piped/"+name)), loader.Drain(ctx)))
		laketest.Check(t, errors.Join(ch.Append(ctx, name, channel.NDJSON(fmt.Appendf(nil, `{"id":%s}`, next()))), laketest.Err(ch.Flush(ctx))))
		laketest.Check(t, laketest.Err(l.Exec(ctx, `CREATE TABLE other (n INT); DROP TABLE other; INSERT INTO t VALUES (`+next()+`)`)))
		laketest.Check(t, l.T.Compact(ctx))
	}
	laketest.Equal(t, s.Rows(), strings.Join(want, " "))
	s.Advance(laketest.Day)
	laketest.Check(t, s.Sweep(ctx))
	laketest.Equal(t, s.Stored(), len(s.Live()))

	p.mu.Lock()
	defer p.mu.Unlock()
	if min(p.counts[dropReply], p.counts[dropRequest], p.counts[deliverLate]) < 10 {
		t.Errorf("too few commits were broken: %v", p.counts)
	}
}
