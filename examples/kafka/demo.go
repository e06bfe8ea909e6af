package main

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/channel/kafka"
)

var orders = []string{`{"id":1,"item":"valve"}`, `{"id":2,"item":`, `{"id":3,"item":"turbine"}`}

// demonstrate consumes the orders from an in-process cluster, and prints the table.
func demonstrate(ctx context.Context, db *penstock.DB, config kafka.Config, out io.Writer) error {
	topic := config.Topics[0]
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, topic))
	if err != nil {
		return err
	}
	defer cluster.Close()
	config.Brokers = cluster.ListenAddrs()
	if err := produce(ctx, config.Brokers, topic); err != nil {
		return err
	}

	consuming, stop := context.WithCancel(ctx)
	defer stop()
	report := config.OnCommit
	config.OnCommit = func(topic string, partition int32, c channel.Commit) {
		if report(topic, partition, c); c.OffsetToken == strconv.Itoa(len(orders)-1) {
			stop()
		}
	}
	if err := kafka.Consume(consuming, db, config); err != nil {
		return err
	}
	return printTable(ctx, db, `"`+topic+`"`, out)
}

func produce(ctx context.Context, brokers []string, topic string) error {
	producer, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.DefaultProduceTopic(topic))
	if err != nil {
		return err
	}
	defer producer.Close()
	var records []*kgo.Record
	for _, order := range orders {
		records = append(records, kgo.StringRecord(order))
	}
	return producer.ProduceSync(ctx, records...).FirstErr()
}

func printTable(ctx context.Context, db *penstock.DB, name string, out io.Writer) error {
	t, err := db.Table(ctx, name)
	if err != nil {
		return err
	}
	scan, err := t.Scan(ctx, "RECORD_CONTENT", "RECORD_METADATA")
	if err != nil {
		return err
	}
	defer scan.Release()
	for scan.Next() {
		record := scan.Record()
		for i := range int(record.NumRows()) {
			fmt.Fprintln(out, record.Column(0).ValueStr(i), record.Column(1).ValueStr(i))
		}
	}
	return scan.Err()
}
