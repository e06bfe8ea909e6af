package kafka_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel/kafka"
	"github.com/penstock/penstock/internal/test/laketest"
)

func (c *cluster) setGroupOffset(at int64) {
	c.t.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset("t", 0, at, -1)
	check(c.t, kadm.NewClient(c.client()).CommitAllOffsets(c.t.Context(), "penstock", offsets))
}

func TestTheTokenOverridesTheGroupsOffset(t *testing.T) {
	c, l := setUp(t)
	c.produce(ids(0, 1)...)
	c.consume(l, kafka.Config{}).reach("1").stop()
	c.produce(ids(2, 3)...)
	c.setGroupOffset(4)
	c.consume(l, kafka.Config{Start: kafka.GroupOffset}).reach("3").stop()
	c.produce(ids(4)...)
	c.setGroupOffset(0)
	c.consume(l, kafka.Config{Start: kafka.GroupOffset}).reach("4").stop()
	laketest.Equal(t, l.Rows("id"), "0 1 2 3 4")
}

func TestStart(t *testing.T) {
	t.Parallel()
	for start, want := range map[kafka.Start]string{kafka.Earliest: "1 2 3", kafka.GroupOffset: "2 3", kafka.Latest: "3"} {
		c, l := newCluster(t, 1), laketest.New(t, columns)
		c.produce(ids(0, 1, 2)...)
		check(t, c.DeleteRecords("t", 0, 1))
		c.setGroupOffset(2)
		r := c.consume(l, kafka.Config{Start: start}).reach("2")
		c.produce(ids(3)...)
		r.reach("3").stop()
		laketest.Equal(t, l.Rows("id"), want)
	}
}

func TestAFailureBeforeTheFirstRowsAreCommittedSkipsNothing(t *testing.T) {
	c, l := setUp(t)
	c.produce(ids(0)...)
	outage := errors.New("outage")
	r := c.consume(l, kafka.Config{Start: kafka.Latest, MaxLag: time.Hour, MaxRetries: -1,
		Decode: func(context.Context, *kgo.Record) ([]byte, error) { return nil, outage },
	}).reach("0")
	c.produce(ids(1, 2)...)
	is(t, r.result(), outage)
	laketest.Equal(t, l.Rows("id"), "")
	c.consume(l, kafka.Config{Start: kafka.Latest}).reach("2").stop()
	laketest.Equal(t, l.Rows("id"), "1 2")
}

func TestTheGroupsOffsetWaitsForRowsToBeCommittedOrKept(t *testing.T) {
	c, l := setUp(t)
	c.produce(values(`{"id":1}`, `{"id":"one"}`)...)
	decode, seen := announce()
	r := c.consume(l, kafka.Config{MaxLag: time.Hour, Decode: decode})
	receive(t, seen)
	receive(t, seen)
	// Once a later fetch is being decoded, the first has been appended.
	c.produce(ids(2)...)
	receive(t, seen)
	heartbeats := c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Observe: true, Count: -1})
	check(t, heartbeats.Wait(limited(t), 2))
	laketest.Equal(t, c.groupOffset(), 0)

	// The first commit to the group is refused, too.
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.UnknownServerError})
	check(t, l.Flush(t.Context()))
	c.awaitGroup(func(g *kfake.GroupInfo) bool { return g.Commits["t"][0].Offset >= 2 })
	contains(t, l.Rows("id"), "1")
	laketest.Equal(t, len(rejects(t, l)), 1)
	r.stop()
}

func TestARecreatedTopicStopsTheConsumerUntilItIsReset(t *testing.T) {
	c, l := setUp(t)
	c.produce(ids(1)...)
	r := c.consume(l, kafka.Config{}).reach("0")
	check(t, c.DeleteTopic("t"))
	check(t, c.CreateTopic("t", 1, nil))
	// The old token is within the new topic, so only the id can tell.
	c.produce(ids(2, 3)...)
	r.losesPosition("made again")
	c.consume(l, kafka.Config{}).losesPosition("made again")

	reset(t, l, "")
	c.consume(l, kafka.Config{}).reach("1").stop()
	laketest.Equal(t, l.Rows("id"), "1 2 3")
}

func TestFailingOverToAnotherClusterTakesALoggedReset(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	l := laketest.Open(t, "", penstock.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}).Define(columns)
	primary, backup := newCluster(t, 1, kfake.ClusterID("primary")), newCluster(t, 1, kfake.ClusterID("backup"))
	primary.produce(ids(1, 2, 3, 4)...)
	backup.produce(ids(4, 5)...)
	primary.consume(l, kafka.Config{}).reach("3").stop()
	backup.consume(l, kafka.Config{}).losesPosition("kafka:primary/")

	reset(t, l, "3")
	backup.consume(l, kafka.Config{}).losesPosition("beyond the partition's end at 2")
	reset(t, l, "last")
	backup.consume(l, kafka.Config{}).losesPosition("not an offset")
	reset(t, l, "0")
	backup.consume(l, kafka.Config{}).reach("1").stop()
	laketest.Equal(t, l.Rows("id"), "1 2 3 4 5")
	contains(t, log.String(), "reset", "from=last to=0")
}

func TestOffsetsLostToRetentionStopTheConsumer(t *testing.T) {
	c, l := setUp(t)
	c.produce(ids(0)...)
	c.consume(l, kafka.Config{}).reach("0").stop()
	c.produce(ids(1, 2, 3)...)
	check(t, c.DeleteRecords("t", 0, 3))
	c.consume(l, kafka.Config{}).losesPosition("offsets 1 to 2 were deleted")
	laketest.Equal(t, l.Rows("id"), "0")
}

func TestRetentionThatOvertakesARunningConsumerStopsIt(t *testing.T) {
	c, l := setUp(t)
	c.produce(ids(0)...)
	r := c.consume(l, kafka.Config{}).reach("0")
	away := c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.NotLeaderForPartition, Count: -1})
	check(t, away.Wait(limited(t), 1))
	c.produce(ids(1, 2, 3)...)
	check(t, c.DeleteRecords("t", 0, 3))
	away.Remove()
	r.losesPosition("offsets 1 to 2 were deleted")
	laketest.Equal(t, l.Rows("id"), "0")
}

func TestLatestReadsAllOfAPartitionThatWasAddedLater(t *testing.T) {
	c, l := newCluster(t, 1), laketest.New(t, columns)
	c.produce(ids(0)...)
	c.consume(l, kafka.Config{Start: kafka.Latest}).reach("0").stop()
	_, err := kadm.NewClient(c.client()).UpdatePartitions(t.Context(), 2, "t")
	check(t, err)
	late := &kgo.Record{Topic: "t", Partition: 1, Value: []byte(`{"id":7}`)}
	check(t, c.client(kgo.RecordPartitioner(kgo.ManualPartitioner())).ProduceSync(t.Context(), late).FirstErr())
	c.consume(l, kafka.Config{Start: kafka.Latest}).until(func() bool { return l.Rows("id") == "7" }).stop()
}

func TestAReplacedTableStopsTheConsumer(t *testing.T) {
	c, l := setUp(t)
	c.produce(ids(1, 2)...)
	r := c.consume(l, kafka.Config{}).reach("1")
	rows, err := l.Exec(t.Context(), `CREATE TABLE saved AS SELECT * FROM t; CREATE OR REPLACE TABLE t AS SELECT * FROM saved`)
	check(t, err)
	rows.Release()
	c.produce(ids(3)...)
	says(t, r.result(), "the table was replaced")
	laketest.Equal(t, l.Rows("id"), "1 2")
}

func TestAConsumerGoesOnInATableThatIsMadeFromItself(t *testing.T) {
	c, l := setUp(t)
	c.produce(ids(1, 2)...)
	r := c.consume(l, kafka.Config{}).reach("1")
	rows, err := l.Exec(t.Context(), `CREATE OR REPLACE TABLE t AS SELECT * FROM t`)
	check(t, err)
	rows.Release()
	c.produce(ids(3)...)
	r.reach("2").stop()
	laketest.Equal(t, l.Rows("id"), "1 2 3")
}
