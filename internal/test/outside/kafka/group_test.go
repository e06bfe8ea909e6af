package kafka_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/channel/kafka"
	"github.com/penstock/penstock/internal/test/laketest"
)

func TestTwoGroupsDoNotFenceEachOther(t *testing.T) {
	c, l := setUp(t)
	a, b := c.consume(l, kafka.Config{Group: "a"}).reach("-1"), c.consume(l, kafka.Config{Group: "b"}).reach("-1")
	c.produce(ids(1)...)
	a.reach("0").stop()
	b.reach("0").stop()
	laketest.Equal(t, l.Rows("id"), "1 1")
}

func TestAPartitionThatIsFencedButStillOwnedGoesOn(t *testing.T) {
	c, l := setUp(t)
	c.produce(ids(1)...)
	r := c.consume(l, kafka.Config{}).reach("0")
	check(t, laketest.Err(l.OpenChannel(t.Context(), l.T, kafka.ChannelName("", "t", 0))))
	c.produce(ids(2)...)
	r.reach("1").stop()
	laketest.Equal(t, l.Rows("id"), "1 2")
}

func TestLosingPartitionsIsNoError(t *testing.T) {
	c, l := setUp(t)
	c.produce(ids(1)...)
	r := c.consume(l, kafka.Config{}).reach("0")
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.IllegalGeneration})
	check(t, c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.JoinGroup}, Observe: true, Count: -1}).Wait(limited(t), 1))
	c.produce(ids(2)...)
	r.reach("1").stop()
	laketest.Equal(t, l.Rows("id"), "1 2")
}

func TestRevocationFlushesThePartition(t *testing.T) {
	t.Parallel()
	c, l := newCluster(t, 2), laketest.New(t, columns)
	decode, seen := announce()
	first := c.consume(l, kafka.Config{MaxLag: time.Hour, Decode: decode})
	first.until(func() bool { return len(first.tokens) == 2 })
	// Once the second pair is being decoded, the first has been appended.
	for range 2 {
		c.produce(&kgo.Record{Value: []byte("{}")}, &kgo.Record{Partition: 1, Value: []byte("{}")})
		receive(t, seen)
		receive(t, seen)
	}
	second := c.consume(l, kafka.Config{MaxLag: time.Hour})
	first.until(func() bool { return first.rows >= 2 })
	c.awaitGroup(func(g *kfake.GroupInfo) bool { return g.Commits["t"][0].Offset+g.Commits["t"][1].Offset > 0 })
	second.stop()
	first.stop()
}

// fetchCounter counts the records that have been fetched for partition 0.
type fetchCounter struct{ atomic.Int64 }

func (f *fetchCounter) OnFetchRecordBuffered(r *kgo.Record) {
	if r.Partition == 0 {
		f.Add(1)
	}
}

func TestAStuckPartitionStopsFetchingAndHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	c, l := newCluster(t, 2), laketest.New(t, columns)
	f := newFeed(c, 2)
	for range 20 {
		f.add(1)
	}
	var fetched fetchCounter
	unstuck := make(chan struct{})
	r := c.consume(l, kafka.Config{
		ClientOptions: []kgo.Opt{kgo.WithHooks(&fetched), kgo.FetchMaxPartitionBytes(1)},
		Decode: func(ctx context.Context, r *kgo.Record) ([]byte, error) {
			if r.Partition == 0 {
				select {
				case <-unstuck:
				case <-ctx.Done():
				}
			}
			return r.Value, ctx.Err()
		},
	})
	r.until(func() bool { return r.tokens[1] == "19" })
	check(t, c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Observe: true, Count: -1}).Wait(limited(t), 2))
	if n := fetched.Load(); n > 2 {
		t.Errorf("%d records were fetched for the stuck partition", n)
	}
	close(unstuck)
	r.reach("19").stop()
	f.checkLoaded(l)
}

// feed numbers each partition's records: partition*stride + offset.
type feed struct {
	*cluster
	producer         *kgo.Client
	partitions, each int
}

const stride = 1_000_000

func newFeed(c *cluster, partitions int) *feed {
	return &feed{cluster: c, producer: c.client(), partitions: partitions}
}

func (f *feed) add(n int) {
	var records []*kgo.Record
	for range n {
		for p := range f.partitions {
			record := ids(p*stride + f.each)[0]
			record.Partition = int32(p)
			records = append(records, record)
		}
		f.each++
	}
	check(f.t, f.producer.ProduceSync(f.t.Context(), records...).FirstErr())
}

func (f *feed) caughtUp(g *kfake.GroupInfo) bool {
	for p := range f.partitions {
		if g.Commits["t"][int32(p)].Offset != int64(f.each) {
			return false
		}
	}
	return true
}

// checkLoaded wants every record once, and each partition's in order.
func (f *feed) checkLoaded(l *laketest.Lake) {
	f.t.Helper()
	next := make([]int, f.partitions)
	for text := range strings.FieldsSeq(l.Rows("id")) {
		id, err := strconv.Atoi(text)
		check(f.t, err)
		if p := id / stride; id%stride != next[p] {
			f.t.Fatalf("partition %d has offset %d where %d belongs", p, id%stride, next[p])
		}
		next[id/stride]++
	}
	for _, n := range next {
		laketest.Equal(f.t, n, f.each)
	}
}

func TestExactlyOnceThroughRebalances(t *testing.T) {
	t.Parallel()
	c, dir := newCluster(t, 4), t.TempDir()
	lakes := []*laketest.Lake{
		laketest.Open(t, dir, penstock.Options{}).Define(columns), laketest.Open(t, dir, penstock.Options{}),
	}
	f := newFeed(c, 4)
	older := c.consume(lakes[0], kafka.Config{})
	for round := 1; round <= 4; round++ {
		newer := c.consume(lakes[round%2], kafka.Config{})
		// Records keep coming until the newcomer has loaded some.
		for loaded := false; !loaded; {
			f.add(5)
			c.awaitGroup(func(g *kfake.GroupInfo) bool {
				for _, commit := range g.Commits["t"] {
					if commit.Offset == int64(f.each) {
						return true
					}
				}
				return false
			})
			newer.until(func() bool { loaded = newer.rows > 0; return true })
		}
		f.add(50)
		older.stop()
		older = newer
	}
	c.awaitGroup(f.caughtUp)
	older.stop()
	f.checkLoaded(lakes[0])
}

const workerDir, workerBroker = "KAFKA_TEST_DIR", "KAFKA_TEST_BROKER"

// runWorker consumes until it is killed, printing a line for each commit.
func runWorker(dir string) {
	ctx := context.Background()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // ends if the test does
		os.Exit(1)
	}()
	db, err := penstock.Open(ctx, dir, nil)
	if err == nil {
		err = kafka.Consume(ctx, db, quick([]string{os.Getenv(workerBroker)}, kafka.Config{
			ClientOptions: []kgo.Opt{
				kgo.SessionTimeout(500 * time.Millisecond), kgo.FetchMaxPartitionBytes(1),
				// If the leader dies in a rebalance, kfake may drop the others without an
				// answer, and by default they would wait over a minute for one.
				kgo.RebalanceTimeout(time.Second), kgo.RequestTimeoutOverhead(time.Second),
			},
			OnCommit: func(string, int32, channel.Commit) { fmt.Println("committed") },
		}))
	}
	log.Fatal(err)
}

type worker struct {
	*exec.Cmd
	commits, gone chan struct{}
}

func startWorker(c *cluster, dir string) *worker {
	self, err := os.Executable()
	check(c.t, err)
	w := &worker{exec.CommandContext(c.t.Context(), self), make(chan struct{}, 1<<20), make(chan struct{})}
	w.Env, w.Stderr = append(os.Environ(), workerDir+"="+dir, workerBroker+"="+c.ListenAddrs()[0]), os.Stderr
	check(c.t, laketest.Err(w.StdinPipe()))
	out, err := w.StdoutPipe()
	check(c.t, err)
	check(c.t, w.Start())
	go func() {
		defer close(w.gone)
		for lines := bufio.NewScanner(out); lines.Scan(); {
			w.commits <- struct{}{}
		}
		_ = w.Wait() // it was killed
	}()
	c.t.Cleanup(func() { <-w.gone })
	return w
}

func TestExactlyOnceThroughKills(t *testing.T) {
	laketest.SQLiteOnly(t)
	t.Parallel()
	c, dir := newCluster(t, 4), t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{}).Define(columns)
	f := newFeed(c, 4)
	random := rand.New(rand.NewPCG(1, 2))
	workers := []*worker{startWorker(c, dir), startWorker(c, dir)}
	for range 6 {
		chosen := random.IntN(len(workers))
		victim := workers[chosen]
		for len(victim.commits) > 0 {
			<-victim.commits
		}
		// Each commit is followed by more records, so that the kill finds it at work.
		for commits := 1 + random.IntN(6); commits > 0; commits-- {
			for range 3 {
				f.add(1 + random.IntN(10))
			}
			victim.awaitCommit(f)
		}
		f.add(1 + random.IntN(50))
		check(t, victim.Process.Kill())
		receive(t, victim.gone)
		workers[chosen] = startWorker(c, dir)
	}
	c.awaitGroup(f.caughtUp)
	f.checkLoaded(l)
}

// awaitCommit adds records whenever the other worker has taken them all.
func (w *worker) awaitCommit(f *feed) {
	for ctx := limited(f.t); ctx.Err() == nil; f.add(3) {
		f.awaitGroup(func(g *kfake.GroupInfo) bool { return len(w.commits) > 0 || f.caughtUp(g) })
		select {
		case <-w.commits:
			return
		case <-w.gone:
			f.t.Fatal("a worker ended by itself")
		default:
		}
	}
	f.t.Fatal("a worker never committed")
}
