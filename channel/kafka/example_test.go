package kafka_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/channel/kafka"
)

// This loads the topic orders into a table of that name, until it is interrupted.
func ExampleConsume() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	db, err := penstock.Open(ctx, "lake", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	err = kafka.Consume(ctx, db, kafka.Config{
		Brokers:       []string{"localhost:9092"},
		Topics:        []string{"orders"},
		RecordContent: true,
		OnCommit: func(topic string, partition int32, commit channel.Commit) {
			fmt.Println(topic, partition, "is loaded through offset", commit.OffsetToken)
		},
	})
	if err != nil {
		log.Print(err)
	}
}
