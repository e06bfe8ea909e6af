package kafka_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/channel/kafka"
	"github.com/penstock/penstock/internal/test/laketest"
)

func TestFieldsAreColumnsBesideTheMetadata(t *testing.T) {
	c, l := setUp(t)
	at := time.UnixMilli(1700000000123)
	c.produce(&kgo.Record{Value: []byte(`{"ID":1}`), Timestamp: at},
		&kgo.Record{Value: []byte(`{ }`), Timestamp: at, Key: []byte("k\"\n"), Headers: []kgo.RecordHeader{
			{Key: "a", Value: []byte("1")}, {Key: "a", Value: []byte("2")}, {Key: "b"}, {Key: "c", Value: []byte{0xff}},
		}},
		&kgo.Record{Timestamp: at, Key: []byte{0xfe}})
	c.consume(l, kafka.Config{}).reach("2").stop()
	rows := regexp.MustCompile(`"SnowflakeConnectorPushTime":\d{13}`).ReplaceAllString(l.Rows(), "PUSHED")
	laketest.Equal(t, rows, `1|{"topic":"t","partition":0,"offset":0,"CreateTime":1700000000123,PUSHED} `+
		`NULL|{"topic":"t","partition":0,"offset":1,"CreateTime":1700000000123,PUSHED,"key":"k\"\n","headers":{"a":"2","b":null,"c":{"base64":"/w=="}}} `+
		`NULL|{"topic":"t","partition":0,"offset":2,"CreateTime":1700000000123,PUSHED,"key":{"base64":"/g=="}}`)
}

func TestRecordContentMakesTablesNamedForTopicsOrAsMapped(t *testing.T) {
	c, l := setUp(t)
	check(t, c.CreateTopic("shop.eu.orders.v1", 1, nil))
	c.produce(append(values("[1,\r\n2]", `"text"`, `{"RECORD_METADATA":1}`, `1,"RECORD_METADATA":2`),
		&kgo.Record{}, &kgo.Record{Topic: "shop.eu.orders.v1", Value: []byte(" 7\n")})...)
	r := c.consume(l, kafka.Config{Topics: []string{"t", "shop.eu.orders.v1"}, Tables: map[string]string{"t": "raw"}, RecordContent: true})
	r.until(func() bool { return r.rows == 5 }).stop()
	laketest.Equal(t, rowsOf(t, l.DB, "raw", "RECORD_CONTENT"), `[1,2] "text" {"RECORD_METADATA":1} NULL`)
	contains(t, rowsOf(t, l.DB, `"shop.eu.orders.v1"`), `"topic":"shop.eu.orders.v1"`, "}|7")
}

func TestTheBrokersTimestampIsNamedAsSuch(t *testing.T) {
	c, l := setUp(t)
	// kfake ignores message.timestamp.type, and goes by the batch's own flag.
	c.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		const checksumAt, attributesAt, logAppendTime = 17, 21, 8
		batch := request.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records
		batch[attributesAt+1] |= logAppendTime
		binary.BigEndian.PutUint32(batch[checksumAt:], crc32.Checksum(batch[attributesAt:], crc32.MakeTable(crc32.Castagnoli)))
		return nil, nil, false
	})
	c.produce(ids(1)...)
	// It then stamps the batch without mending its checksum.
	c.consume(l, kafka.Config{ClientOptions: []kgo.Opt{kgo.DisableFetchCRCValidation()}}).reach("0").stop()
	contains(t, l.Rows(), `"offset":0,"LogAppendTime":1`)
}

func TestIgnoredTombstonesMoveThePosition(t *testing.T) {
	c, l := setUp(t)
	c.produce(append(ids(1), &kgo.Record{}, &kgo.Record{})...)
	c.consume(l, kafka.Config{IgnoreTombstones: true}).reach("2").stop()
	laketest.Equal(t, l.Rows("id"), "1")
	laketest.Equal(t, c.groupOffset(), 3)
}

func TestBadValuesAreKeptWholeAndSpareTheirNeighbours(t *testing.T) {
	c, l := setUp(t)
	long := strings.Repeat("x", 200_000)
	bad := []string{
		`{"id":`, "{\"id\":8}\n{\"id\":9}", `[{"id":8}]`, "", "\xff", `{"id":8}}`, "null", `{"id":8,"id":9}`,
		`{"id":8,"record_metadata":{"offset":99}}`, `{"RECORD\u005fMETADATA":1}`, long,
	}
	var want []string
	var records []*kgo.Record
	for i, value := range bad {
		records = append(records, values(fmt.Sprintf("\ufeff{\n\"id\":\r%d\n}\n", i), value)...)
		want = append(want, fmt.Sprint(i))
	}
	c.produce(records...)
	c.consume(l, kafka.Config{}).reach(fmt.Sprint(len(records) - 1)).stop()
	laketest.Equal(t, l.Rows("id"), strings.Join(want, " "))
	kept := rejects(t, l)
	laketest.Equal(t, len(kept), len(bad))
	for i, reject := range kept {
		contains(t, reject.Record, fmt.Sprintf(`"offset":%d,`, 2*i+1), "cannot be decoded")
	}
	contains(t, kept[4].Record, `{"base64":"/w=="}`)
	contains(t, kept[8].Record, "pass for the record's metadata")
	contains(t, kept[10].Record, long)
}

func TestAValueWithAFieldThatHasNoColumnIsKeptAsAReject(t *testing.T) {
	c, l := setUp(t)
	c.produce(values(`{"id":1,"extra":true}`, `{"id":2}`)...)
	c.consume(l, kafka.Config{}).reach("1").stop()
	laketest.Equal(t, l.Rows("id"), "2")
	contains(t, rejects(t, l)[0].Record, `"extra":true`)
}

func TestOneFetchIsCutIntoAppendsThatFit(t *testing.T) {
	c, l := setUp(t)
	c.produce(ids(0, 1, 2, 3, 4)...)
	padding := bytes.Repeat([]byte("x"), channel.MaxAppendSize)
	c.consume(l, kafka.Config{IgnoreUnknownFields: true, Decode: func(_ context.Context, r *kgo.Record) ([]byte, error) {
		size := map[int64]int{0: len(padding) / 3, 1: len(padding) / 3, 2: len(padding) / 3, 3: len(padding)}[r.Offset]
		return fmt.Appendf(nil, `{"id":%d,"padding":"%s"}`, r.Offset, padding[:size]), nil
	}}).reach("4").stop()
	laketest.Equal(t, l.Rows("id"), "0 1 2 4")
	contains(t, rejects(t, l)[0].Record, `"offset":3`, "append size limit")
}

func unframe(_ context.Context, r *kgo.Record) ([]byte, error) {
	if value, ok := bytes.CutPrefix(r.Value, []byte("\x00")); ok {
		return value, nil
	}
	return nil, fmt.Errorf("%w: no magic byte", kafka.ErrUndecodable)
}

func TestDeadLettersAreAcknowledgedBeforeThePositionMoves(t *testing.T) {
	c, l := setUp(t)
	c.produce(append(values("\x00{\"id\":1}"),
		&kgo.Record{Key: []byte("k"), Value: []byte("bare"), Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}},
		values("\x00{\"id\":2}")[0])...)
	config := kafka.Config{Decode: unframe, DeadLetterTopic: "dead", MaxRetries: -1}

	refusal := c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.TopicAuthorizationFailed, Count: -1})
	says(t, c.consume(l, config).result(), `dead-letter topic "dead"`)
	laketest.Equal(t, token(t, l), "-1")

	refusal.Remove()
	c.consume(l, config).reach("2").stop()
	laketest.Equal(t, l.Rows("id"), "1 2")
	laketest.Equal(t, len(rejects(t, l)), 0)
	letters := c.client(kgo.ConsumeTopics("dead")).PollFetches(limited(t)).Records()
	laketest.Equal(t, len(letters), 1)
	laketest.Equal(t, fmt.Sprintf("%s %s %s", letters[0].Key, letters[0].Value, letters[0].Headers),
		"k bare [{h v} {penstock.topic t} {penstock.partition 0} {penstock.offset 1} {penstock.error the record cannot be decoded: no magic byte}]")
}

func TestAFailureBeforeATombstoneIsRetriedABoundedNumberOfTimes(t *testing.T) {
	c, l := setUp(t)
	c.produce(append(ids(1, 2), &kgo.Record{})...)
	outage := errors.New("the registry is down")
	var retries []string
	config := kafka.Config{
		IgnoreTombstones: true, DeadLetterTopic: "dead", MaxRetries: 1,
		OnRetry: func(topic string, partition int32, failures int, cause error) {
			retries = append(retries, fmt.Sprint(topic, partition, failures, errors.Is(cause, outage)))
		},
		Decode: func(_ context.Context, r *kgo.Record) ([]byte, error) {
			if r.Offset == 1 {
				return nil, outage
			}
			return r.Value, nil
		},
	}
	is(t, c.consume(l, config).result(), outage)
	laketest.Equal(t, fmt.Sprint(retries), "[t0 1 true]")
	laketest.Equal(t, token(t, l), "0")
	laketest.Equal(t, c.PartitionInfo("dead", 0).HighWatermark, 0)

	config.Decode = nil
	c.consume(l, config).reach("2").stop()
	laketest.Equal(t, l.Rows("id"), "1 2")
}

func TestOnlyCommittedTransactionsLoad(t *testing.T) {
	c, l := setUp(t)
	producer := c.client(kgo.TransactionalID("x"))
	r := c.consume(l, kafka.Config{}).reach("-1")
	for id, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		check(t, producer.BeginTransaction())
		check(t, producer.ProduceSync(t.Context(), ids(id)...).FirstErr())
		check(t, producer.EndTransaction(t.Context(), end))
	}
	r.reach("7").stop()
	laketest.Equal(t, l.Rows("id"), "0 2")
	laketest.Equal(t, len(rejects(t, l)), 0)
	laketest.Equal(t, c.groupOffset(), c.PartitionInfo("t", 0).HighWatermark)
}

func TestALoneRecordOfASparseTopicIsCommittedUnasked(t *testing.T) {
	c, l := setUp(t)
	r := c.consume(l, kafka.Config{MaxLag: 50 * time.Millisecond}).reach("-1")
	for i, want := range []string{"0", "0 1"} {
		c.produce(ids(i)...)
		r.reach(fmt.Sprint(i))
		laketest.Equal(t, l.Rows("id"), want)
		c.awaitGroup(func(g *kfake.GroupInfo) bool { return g.Commits["t"][0].Offset == int64(i+1) })
	}
	r.stop()
}

func TestAValueThatMatchesNoColumnIsKeptAsAReject(t *testing.T) {
	for list, want := range map[string]string{"id INT, record_metadata VARIANT": "NULL 2", "id INT": "2"} {
		c, l := newCluster(t, 1), laketest.New(t, list)
		c.produce(append(values(`{"payload":{"id":1}}`), &kgo.Record{}, ids(2)[0])...)
		c.consume(l, kafka.Config{}).reach("2").stop()
		laketest.Equal(t, l.Rows("id"), want)
		bad := rejects(t, l)
		laketest.Equal(t, len(bad), 1)
		contains(t, bad[0].Record, "payload", "no field")
	}
}
