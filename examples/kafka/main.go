// Kafka loads a topic of JSON into a table of the same name, each record exactly
// once, until it is interrupted:
//
//	go run ./examples/kafka -brokers host:9092 -topic orders -dir lake
//
// Kill it at any moment and run it again, or run two at once. If you have no
// cluster, this serves a few orders at 127.0.0.1:9092:
//
//	go -C internal/test/outside run ./broker
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/channel/kafka"
)

func main() {
	brokers := flag.String("brokers", "", "host:port of brokers, with commas between")
	topic := flag.String("topic", "orders", "the topic to load")
	dir := flag.String("dir", "", "the lake's folder; none keeps it in memory")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, *brokers, *topic, *dir, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, brokers, topic, dir string, out io.Writer) (err error) {
	if brokers == "" {
		return errors.New("-brokers is needed; for a cluster to try, run: go -C internal/test/outside run ./broker")
	}
	db, err := penstock.Open(ctx, dir, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	config := kafka.Config{
		Brokers:       strings.Split(brokers, ","),
		Topics:        []string{topic},
		RecordContent: true, // any JSON will do, and the table is made for it
		OnCommit: func(topic string, partition int32, c channel.Commit) {
			if c.RowsLoaded+c.RowsRejected > 0 {
				fmt.Fprintf(out, "%s/%d through offset %s: %d loaded, %d rejected\n", topic, partition, c.OffsetToken, c.RowsLoaded, c.RowsRejected)
			}
		},
	}

	// Run compacts the many small files that a stream leaves.
	ctx, stop := context.WithCancel(ctx)
	ran := make(chan error, 1)
	go func() { defer stop(); ran <- db.Run(ctx) }()
	err = kafka.Consume(ctx, db, config)
	stop()
	if runErr := <-ran; !errors.Is(runErr, context.Canceled) {
		err = errors.Join(err, runErr)
	}
	return err
}
