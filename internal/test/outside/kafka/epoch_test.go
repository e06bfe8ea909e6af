package kafka_test

import (
	"context"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/channel/kafka"
	"github.com/penstock/penstock/internal/test/laketest"
)

// replicas returns a leader with the ids 0 to 3, and a way to replace it with a replica that has only 0 and 1.
func replicas(t *testing.T) (leader *cluster, failOver func() *cluster) {
	t.Parallel()
	start := func(dir string, options ...kfake.Opt) *cluster {
		fake, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.DataDir(dir))...)
		check(t, err)
		t.Cleanup(fake.Close)
		return &cluster{fake, t}
	}
	dir, behind := t.TempDir(), t.TempDir()
	leader = start(dir, kfake.SeedTopics(1, "t"))
	leader.produce(ids(0, 1)...)
	leader.Close()
	check(t, os.CopyFS(behind, os.DirFS(dir)))
	leader = start(dir)
	leader.produce(ids(2, 3)...)
	return leader, func() *cluster {
		leader.Close()
		return start(behind)
	}
}

// elect gives the partition a new leader epoch.
func (c *cluster) elect() { check(c.t, c.MoveTopicPartition("t", 0, 0)) }

func TestRecordsLostWhileTheConsumerWasStoppedAreDetected(t *testing.T) {
	c, failOver := replicas(t)
	l := laketest.New(t, columns)
	c.consume(l, kafka.Config{}).reach("3").stop()
	c = failOver()
	c.elect()
	c.produce(ids(12, 13, 14)...)
	for range 2 { // a restart does not clear it
		c.consume(l, kafka.Config{}).losesPosition(`lost offsets 2 to 3 after they were read, so the token "1"`)
	}
	laketest.Equal(t, token(t, l), "3")

	reset(t, l, "1")
	c.consume(l, kafka.Config{}).reach("4").stop()
	laketest.Equal(t, l.Rows("id"), "0 1 2 3 12 13 14")
}

func TestATokenWithNoEpochResumesAndGainsOne(t *testing.T) {
	c, failOver := replicas(t)
	l := laketest.New(t, columns)
	// The first release stored the offset alone.
	stored, err := l.OpenChannel(t.Context(), l.T, kafka.ChannelName("", "t", 0))
	check(t, err)
	check(t, stored.Append(t.Context(), "3", channel.Rows{}))
	check(t, stored.Close(t.Context()))
	c.consume(l, kafka.Config{}).reach("3").stop()

	c = failOver()
	c.elect()
	c.produce(ids(12, 13, 14)...)
	c.consume(l, kafka.Config{}).losesPosition("lost offsets 2 to 3")
	laketest.Equal(t, l.Rows("id"), "")
}

func TestAPartitionRestoredToAnEarlierEpochIsDetected(t *testing.T) {
	c, failOver := replicas(t)
	l := laketest.New(t, columns)
	c.elect()
	c.produce(ids(4)...)
	c.consume(l, kafka.Config{}).reach("4").stop()
	c = failOver()
	c.produce(ids(12, 13, 14, 15)...)
	c.consume(l, kafka.Config{}).losesPosition("gone back from leader epoch")
}

func TestRecordsLostBeforeTheFirstFetchAreDetected(t *testing.T) {
	c, failOver := replicas(t)
	l := laketest.New(t, columns)
	c.consume(l, kafka.Config{}).reach("3").stop()
	c = failOver()
	c.elect()
	c.produce(ids(12, 13, 14)...)
	// The consumer's check of its position is answered as the old leader would have.
	c.ControlKey(int16(kmsg.OffsetForLeaderEpoch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
		response.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{
			{Topic: "t", Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: 4}}},
		}
		return response, nil, true
	})
	c.consume(l, kafka.Config{}).losesPosition("lost offsets 2 to 3")
	laketest.Equal(t, l.Rows("id"), "0 1 2 3")
}

func TestCleanElectionsAreNoLoss(t *testing.T) {
	c, l := setUp(t)
	c.produce(ids(0)...)
	c.consume(l, kafka.Config{}).reach("0").stop()
	c.elect()
	c.produce(ids(1)...)
	c.elect()
	r := c.consume(l, kafka.Config{}).reach("1")
	c.elect()
	c.produce(ids(2)...)
	r.reach("2").stop()
	check(t, c.DeleteRecords("t", 0, 3))
	c.elect()
	c.produce(ids(3)...)
	c.consume(l, kafka.Config{}).reach("3").stop()
	laketest.Equal(t, l.Rows("id"), "0 1 2 3")
}

func TestAFailedEpochCheckIsNoPass(t *testing.T) {
	c, l := setUp(t)
	c.produce(ids(0)...)
	c.consume(l, kafka.Config{}).reach("0").stop()
	c.elect()
	c.produce(ids(1)...)
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetForLeaderEpoch}, Err: kerr.UnknownServerError, Count: -1})
	is(t, c.consume(l, kafka.Config{MaxRetries: -1}).result(), kerr.UnknownServerError)
	laketest.Equal(t, l.Rows("id"), "0")
}

func TestATopicThatGainsAnIDIsTheSameTopic(t *testing.T) {
	c, l := setUp(t)
	withoutIDs := kafka.Config{ClientOptions: []kgo.Opt{kgo.MaxVersions(kversion.V2_7_0())}}
	c.produce(ids(0)...)
	c.consume(l, withoutIDs).reach("0").stop()
	c.produce(ids(1)...)
	c.consume(l, kafka.Config{}).reach("1").stop()
	c.produce(ids(2)...)
	c.consume(l, withoutIDs).reach("2").stop() // as from a broker that is still to be upgraded
	laketest.Equal(t, l.Rows("id"), "0 1 2")

	// The id was kept.
	check(t, c.DeleteTopic("t"))
	check(t, c.CreateTopic("t", 1, nil))
	c.produce(ids(10, 11, 12, 13)...)
	c.consume(l, kafka.Config{}).losesPosition("made again")
}

func TestAnotherChannelsFailureIsNotThePartitions(t *testing.T) {
	c, l := setUp(t)
	gone, err := l.CreateTable(t.Context(), "gone", laketest.Columns("id INT"))
	check(t, err)
	other, err := l.OpenChannel(t.Context(), gone, "other", channel.Options{MaxLag: time.Hour})
	check(t, err)
	check(t, other.Append(t.Context(), "1", channel.NDJSON([]byte(`{"id":1}`))))
	check(t, gone.Drop(t.Context()))

	c.produce(ids(0)...)
	c.consume(l, kafka.Config{MaxRetries: -1}).reach("0").stop()
	says(t, l.Flush(t.Context()), `channel "other"`)
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

func TestConnectionsDoNotGrowWithTheBrokers(t *testing.T) {
	t.Parallel()
	const brokers, partitions = 20, 6
	fake, err := kfake.NewCluster(kfake.NumBrokers(brokers), kfake.SeedTopics(partitions, "t"))
	check(t, err)
	t.Cleanup(fake.Close)
	c, l := &cluster{fake, t}, laketest.New(t, columns)
	records := ids(make([]int, partitions)...)
	for i, record := range records {
		record.Partition = int32(i)
	}
	c.produce(records...)

	var open atomic.Int64
	dial := func(ctx context.Context, network, host string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, host)
		if err != nil {
			return nil, err
		}
		open.Add(1)
		return countedConn{conn, sync.OnceFunc(func() { open.Add(-1) })}, nil
	}
	r := c.consume(l, kafka.Config{ClientOptions: []kgo.Opt{kgo.Dialer(dial)}})
	r.until(func() bool { return r.rows == partitions })
	const each, shared = 6, 16
	if n := open.Load(); n > each*partitions+shared {
		t.Errorf("%d partitions on %d brokers hold %d connections", partitions, brokers, n)
	}
	r.stop()
}
