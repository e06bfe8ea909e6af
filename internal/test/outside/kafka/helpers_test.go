package kafka_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/channel/kafka"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/loadmeta"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(workerDir); dir != "" {
		runWorker(dir)
	}
	leaktest.Main(m)
}

const (
	columns = "id INT, RECORD_METADATA VARIANT"
	// patience only turns a hang into a failure.
	patience = 30 * time.Second
)

var (
	check = laketest.Check
	is    = laketest.Is
	says  = laketest.Says
)

// cluster has the topics "t" and "dead".
type cluster struct {
	*kfake.Cluster
	t *testing.T
}

func newCluster(t *testing.T, partitions int32, options ...kfake.Opt) *cluster {
	t.Helper()
	fake, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Millisecond),
		kfake.SeedTopics(partitions, "t"), kfake.SeedTopics(1, "dead"))...)
	check(t, err)
	t.Cleanup(fake.Close)
	return &cluster{fake, t}
}

// setUp gives a parallel test one partition, and the table "t".
func setUp(t *testing.T) (*cluster, *laketest.Lake) {
	t.Parallel()
	return newCluster(t, 1), laketest.New(t, columns)
}

func (c *cluster) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(c.ListenAddrs()...), kgo.DefaultProduceTopic("t"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))...)
	check(c.t, err)
	c.t.Cleanup(client.Close)
	return client
}

func (c *cluster) produce(records ...*kgo.Record) {
	c.t.Helper()
	check(c.t, c.client().ProduceSync(c.t.Context(), records...).FirstErr())
}

func values(texts ...string) (records []*kgo.Record) {
	for _, text := range texts {
		records = append(records, &kgo.Record{Value: []byte(text)})
	}
	return records
}

func ids(ids ...int) (records []*kgo.Record) {
	for _, id := range ids {
		records = append(records, &kgo.Record{Value: fmt.Appendf(nil, `{"id":%d}`, id)})
	}
	return records
}

func (c *cluster) groupOffset() int64 {
	if group := c.GroupInfo("penstock"); group != nil {
		return group.Commits["t"][0].Offset
	}
	return 0
}

func (c *cluster) awaitGroup(reached func(*kfake.GroupInfo) bool) {
	c.t.Helper()
	_, err := c.WaitGroupInfo(limited(c.t), "penstock", func(g *kfake.GroupInfo) bool { return g != nil && reached(g) })
	check(c.t, err)
}

func limited(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// quick fills in a Config with short intervals.
func quick(brokers []string, config kafka.Config) kafka.Config {
	config.Brokers = brokers
	if config.Topics == nil {
		config.Topics = []string{"t"}
	}
	if config.MaxLag == 0 {
		config.MaxLag = 2 * time.Millisecond
	}
	config.ClientOptions = append([]kgo.Opt{
		kgo.HeartbeatInterval(100 * time.Millisecond), kgo.FetchMaxWait(100 * time.Millisecond), kgo.MetadataMinAge(10 * time.Millisecond),
	}, config.ClientOptions...)
	return config
}

// consumer is a running Consume.
type consumer struct {
	t       *testing.T
	cancel  context.CancelFunc
	done    chan struct{}
	err     error
	changed wake.Signal

	mu     sync.Mutex
	tokens map[int32]string
	rows   int64
}

func (c *cluster) consume(l *laketest.Lake, config kafka.Config) *consumer {
	ctx, cancel := context.WithCancel(c.t.Context())
	r := &consumer{t: c.t, cancel: cancel, done: make(chan struct{}), tokens: map[int32]string{}}
	config.OnCommit = func(_ string, partition int32, commit channel.Commit) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.tokens[partition], r.rows = commit.OffsetToken, r.rows+commit.RowsLoaded
		r.changed.Fire()
	}
	go func() {
		defer close(r.done)
		r.err = kafka.Consume(ctx, l.DB, quick(c.ListenAddrs(), config))
	}()
	c.t.Cleanup(func() { <-r.done })
	return r
}

func (r *consumer) until(reached func() bool) *consumer {
	r.t.Helper()
	for ctx := limited(r.t); ; {
		r.mu.Lock()
		changed, ok, tokens := r.changed.Next(), reached(), fmt.Sprint(r.tokens)
		r.mu.Unlock()
		if ok {
			return r
		}
		select {
		case <-changed:
		case <-r.done:
			r.t.Fatalf("Consume ended at %s: %v", tokens, r.err)
		case <-ctx.Done():
			r.t.Fatalf("stuck at %s", tokens)
		}
	}
}

// reach waits for partition 0 to commit a token.
func (r *consumer) reach(token string) *consumer {
	r.t.Helper()
	return r.until(func() bool { return r.tokens[0] == token })
}

func (r *consumer) result() error {
	r.t.Helper()
	receive(r.t, r.done)
	return r.err
}

func (r *consumer) stop() {
	r.t.Helper()
	r.cancel()
	check(r.t, r.result())
}

func (r *consumer) losesPosition(because string) {
	r.t.Helper()
	is(r.t, r.result(), kafka.ErrPositionLost)
	says(r.t, r.err, "ResetChannel")
	says(r.t, r.err, because)
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-limited(t).Done():
		t.Fatal("nothing came")
	}
	return value
}

// announce returns a Decode that changes nothing, and the offsets that it is given.
func announce() (func(context.Context, *kgo.Record) ([]byte, error), <-chan int64) {
	seen := make(chan int64, 100)
	return func(_ context.Context, r *kgo.Record) ([]byte, error) {
		seen <- r.Offset
		return r.Value, nil
	}, seen
}

func token(t *testing.T, l *laketest.Lake) string {
	t.Helper()
	channels, err := l.Channels(t.Context(), l.T)
	check(t, err)
	laketest.Equal(t, len(channels), 1)
	return channels[0].OffsetToken
}

func reset(t *testing.T, l *laketest.Lake, token string) {
	t.Helper()
	check(t, l.ResetChannel(t.Context(), l.T, kafka.ChannelName("", "t", 0), token))
}

func rejects(t *testing.T, l *laketest.Lake) []*loadmeta.StreamReject {
	return laketest.Collect(t, l.LoadMetadata(l.T).StreamRejects(t.Context(), l.Now().Add(-time.Hour), l.Now().Add(time.Hour)))
}

func rowsOf(t *testing.T, db *penstock.DB, name string, columns ...string) string {
	t.Helper()
	table, err := db.Table(t.Context(), name)
	check(t, err)
	scan, err := table.Scan(t.Context(), columns...)
	check(t, err)
	return laketest.Drain(t, scan)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.200s is not in %.400s", part, text)
		}
	}
}
