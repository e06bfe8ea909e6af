package kafka_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel/kafka"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/table"
)

func setUpKeyed(t *testing.T, columns string, upsert table.Upsert) (*cluster, *laketest.Lake) {
	t.Parallel()
	return newCluster(t, 1), laketest.Open(t, "", penstock.Options{}).Define(columns, table.Options{Upsert: &upsert})
}

func tombstones(keys ...string) (records []*kgo.Record) {
	for _, key := range keys {
		records = append(records, &kgo.Record{Key: []byte(key)})
	}
	return records
}

func TestATombstoneDeletesItsKeyInTheOrderOfTheRecords(t *testing.T) {
	c, l := setUpKeyed(t, "id INT, RECORD_METADATA VARIANT NOT NULL", table.Upsert{Key: []string{"id"}})
	config := kafka.Config{DeleteOnTombstone: true}
	c.produce(ids(1, 2, 3)...)
	c.consume(l, config).reach("2").stop()
	c.produce(tombstones("1", "{\n\"ID\": 2}", "9")...)
	c.produce(ids(1, 4)...)
	c.produce(tombstones("4", "x")...)
	c.consume(l, config).reach("9").stop()
	laketest.Equal(t, l.Rows("id"), "3 1")
	kept := rejects(t, l)
	laketest.Equal(t, len(kept), 1)
	laketest.Equal(t, kept[0].Operation+" "+kept[0].Column, "delete id")
	statuses, err := l.Channels(t.Context(), l.T)
	check(t, err)
	counts := statuses[0].Upserts
	laketest.Equal(t, counts.Inserted-counts.Deleted, 2)
}

func TestATombstoneWithAnUnclearKeyIsSetAside(t *testing.T) {
	c, l := setUpKeyed(t, "id STRING", table.Upsert{Key: []string{"id"}})
	c.produce(values(`{"id":"a"}`, `{"id":"b\"},{\"id\":\"a"}`)...)
	c.produce(append(tombstones(`"a"`, "\x00\x02a", `{"id":"a"} {"id":"a"}`, `b"},{"id":"a`), &kgo.Record{})...)
	c.consume(l, kafka.Config{DeleteOnTombstone: true}).reach("6").stop()
	laketest.Equal(t, l.Rows(), "a")
	kept := rejects(t, l)
	laketest.Equal(t, len(kept), 4)
	for i, cause := range []string{"starts with a quote", "is not text", "the tombstone's key: ", "is null"} {
		contains(t, kept[i].Record, cause)
	}
}

func TestATombstoneDeletesABinaryKey(t *testing.T) {
	c, l := setUpKeyed(t, "id BINARY, n INT", table.Upsert{Key: []string{"id"}})
	c.produce(values(`{"id":"e/8=","n":1}`, `{"id":"AA==","n":2}`, `{"id":"AQ==","n":3}`)...)
	c.produce(tombstones("{\xff", `{"id":"AA=="}`)...)
	c.consume(l, kafka.Config{DeleteOnTombstone: true}).reach("4").stop()
	laketest.Equal(t, l.Rows("n"), "3")
}

func TestByDefaultATombstoneOfAKeyedTableIsKeptAsAReject(t *testing.T) {
	c, l := setUpKeyed(t, "id INT", table.Upsert{Key: []string{"id"}})
	c.produce(append(ids(1), tombstones("1")...)...)
	c.consume(l, kafka.Config{}).reach("1").stop()
	c.produce(tombstones("1")...)
	c.consume(l, kafka.Config{IgnoreTombstones: true}).reach("2").stop()
	laketest.Equal(t, l.Rows(), "1")
	kept := rejects(t, l)
	laketest.Equal(t, len(kept), 1)
	contains(t, kept[0].Record, `"key":"1"`, "set DeleteOnTombstone or IgnoreTombstones")
}

func TestATombstoneGetsItsSequenceFromTombstoneKey(t *testing.T) {
	c, l := setUpKeyed(t, "id INT, seq INT", table.Upsert{Key: []string{"id"}, SequenceBy: "seq"})
	config := kafka.Config{DeleteOnTombstone: true}
	laketest.Says(t, c.consume(l, config).result(), "needs a TombstoneKey")
	config.TombstoneKey = func(_ context.Context, r *kgo.Record) ([]byte, error) {
		return fmt.Appendf(nil, `{"id":%s,"seq":%d}`, r.Key, r.Offset), nil
	}
	c.produce(values(`{"id":1,"seq":0}`, `{"id":2,"seq":9}`)...)
	c.consume(l, config).reach("1").stop()
	c.produce(tombstones("1", "2")...)
	c.consume(l, config).reach("3").stop()
	laketest.Equal(t, l.Rows(), "2|9")
	statuses, err := l.Channels(t.Context(), l.T)
	check(t, err)
	laketest.Equal(t, statuses[0].Upserts, loadmeta.Upserts{Inserted: 2, Deleted: 1, Late: 1})
}

func TestOptionsForTombstonesThatCannotWorkAreRefused(t *testing.T) {
	c, l := setUp(t)
	key := func(context.Context, *kgo.Record) ([]byte, error) { return nil, nil }
	laketest.Says(t, c.consume(l, kafka.Config{DeleteOnTombstone: true}).result(), "is not keyed")
	laketest.Says(t, c.consume(l, kafka.Config{DeleteOnTombstone: true, IgnoreTombstones: true}).result(), "cannot go with")
	laketest.Says(t, c.consume(l, kafka.Config{TombstoneKey: key}).result(), "needs DeleteOnTombstone")
}
