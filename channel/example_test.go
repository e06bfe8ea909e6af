package channel_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"strconv"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleChannel() {
	ctx := context.Background()
	db := must(penstock.Open(ctx, "", nil))
	defer db.Close() //nolint:errcheck // the channel is flushed below
	orders := must(db.CreateTable(ctx, "orders", []table.Column{{Name: "order_id", Type: format.Int}}))

	type order struct {
		ID int `penstock:"order_id"`
	}
	// The second run, as after a restart, resumes where the first one ended.
	for _, last := range []int{3, 5} {
		ch := must(db.OpenChannel(ctx, orders, "shop"))
		done, _ := strconv.Atoi(ch.OffsetToken()) // it is empty at first
		for id := done + 1; id <= last; id++ {
			if err := ch.Append(ctx, strconv.Itoa(id), channel.Structs(order{id})); err != nil {
				log.Fatal(err)
			}
		}
		commit := must(ch.Flush(ctx))
		fmt.Println(commit.RowsLoaded, "rows, up to", commit.OffsetToken)
	}
	// Output:
	// 3 rows, up to 3
	// 2 rows, up to 5
}

func ExampleElastic() {
	ctx := context.Background()
	db := must(penstock.Open(ctx, "", nil))
	defer db.Close() //nolint:errcheck // every append is waited for below
	clicks := must(db.CreateTable(ctx, "clicks", []table.Column{{Name: "page", Type: format.Int}}))

	ch := must(db.OpenElastic(ctx, clicks))
	for range 2 { // the client retries its request
		ack := must(ch.AppendOnce(ctx, "request-17", channel.Maps(map[string]any{"page": 7}, map[string]any{"page": "home"})))
		commit := must(ack.Wait(ctx))
		fmt.Println(commit.RowsLoaded, "loaded,", commit.RowsRejected, "rejected,", commit.Replayed, "replayed")
	}
	// Output:
	// 1 loaded, 1 rejected, 0 replayed
	// 0 loaded, 0 rejected, 1 replayed
}

// journal is a Source whose position is how many of its lines have been read.
type journal []string

func (j journal) Read(_ context.Context, after string) iter.Seq2[channel.Message, error] {
	return func(yield func(channel.Message, error) bool) {
		read, _ := strconv.Atoi(after) // it is empty at first
		if read > len(j) {
			yield(channel.Message{}, channel.Permanent(fmt.Errorf("the journal has no line %d", read)))
			return
		}
		for i, line := range j[read:] {
			if !yield(channel.Message{Rows: channel.NDJSON([]byte(line)), Position: strconv.Itoa(read + i + 1)}, nil) {
				return
			}
		}
	}
}

func ExampleSource() {
	ctx := context.Background()
	db := must(penstock.Open(ctx, "", nil))
	defer db.Close() //nolint:errcheck // Ingest commits what it has read
	events := must(db.CreateTable(ctx, "events", []table.Column{{Name: "id", Type: format.Int}}))

	source := journal{`{"id": 1}`, `{"id": 2}`}
	for range 2 { // the second run finds nothing new
		if err := db.Ingest(ctx, events, "journal", source); err != nil {
			log.Fatal(err)
		}
	}
	status := must(db.Channels(ctx, events))[0]
	fmt.Println(status.RowsLoaded, "rows, up to line", status.OffsetToken)
	// Output: 2 rows, up to line 2
}
