// Broker runs a Kafka cluster in memory, on loopback, for trying examples/kafka
// where there is no real one. Its topic holds three orders, of which one is not
// JSON. It prints its address, and serves until it is interrupted.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	port := flag.Int("port", 9092, "the port to listen on; 0 takes a free one")
	topic := flag.String("topic", "orders", "the topic's name")
	flag.Parse()

	if err := serve(*port, *topic); err != nil {
		log.Fatal(err)
	}
}

func serve(port int, topic string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	cluster, err := kfake.NewCluster(kfake.Ports(port), kfake.SeedTopics(1, topic))
	if err != nil {
		return err
	}
	defer cluster.Close()
	address := cluster.ListenAddrs()[0]
	if err := produce(ctx, address, topic); err != nil {
		return err
	}
	fmt.Println(address)
	<-ctx.Done()
	return nil
}

func produce(ctx context.Context, address, topic string) error {
	producer, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.DefaultProduceTopic(topic))
	if err != nil {
		return err
	}
	defer producer.Close()
	return producer.ProduceSync(ctx,
		kgo.StringRecord(`{"id":1,"item":"valve"}`),
		kgo.StringRecord(`{"id":2,"item":`),
		kgo.StringRecord(`{"id":3,"item":"turbine"}`),
	).FirstErr()
}
