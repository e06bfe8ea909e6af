// Stream appends sensor readings to a table in a temporary lake, with no files
// to stage:
//
//	go run ./examples/stream
//
// A producer is cut off, and its successor resumes after the channel's token, so
// no row is lost or doubled. Then goroutines share an Elastic channel.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/table"
)

type reading struct {
	ID      int `penstock:"reading_id"`
	Sensor  string
	Celsius float64
}

var columns = []table.Column{
	{Name: "reading_id", Type: format.Int},
	{Name: "sensor", Type: format.Varchar},
	{Name: "celsius", Type: format.Number(4, 1)},
}

// source stands for a log that can be read again from any offset. Its fifth
// reading does not fit the column.
var source = []reading{
	{1, "boiler", 71.5}, {2, "boiler", 72}, {3, "boiler", 72.4},
	{4, "boiler", 73.1}, {5, "boiler", 65535}, {6, "boiler", 72.8},
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "lake")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	db, err := penstock.Open(ctx, dir, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	readings, err := db.CreateTable(ctx, "readings", columns)
	if err != nil {
		return err
	}

	if err := produceAndVanish(ctx, db, readings, out); err != nil {
		return err
	}
	if err := produce(ctx, db, readings, out); err != nil {
		return err
	}
	if err := reportFromRooms(ctx, db, readings, out); err != nil {
		return err
	}
	return printIDs(ctx, readings, out)
}

// produce is the part to copy. It is the same at a first start and after a crash.
func produce(ctx context.Context, db *penstock.DB, readings *table.Table, out io.Writer) error {
	ch, err := db.OpenChannel(ctx, readings, "boiler")
	if err != nil {
		return err
	}
	offset, err := strconv.Atoi(cmp.Or(ch.OffsetToken(), "0"))
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "resuming after token", offset)
	if err := appendRange(ctx, ch, offset, len(source)); err != nil {
		return err
	}
	commit, err := ch.Flush(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "committed through token %s: %d loaded, %d rejected\n", commit.OffsetToken, commit.RowsLoaded, commit.RowsRejected)
	for _, reject := range commit.Rejects {
		fmt.Fprintf(out, "  token %s, column %s: %s\n", reject.Through, reject.Column, reject.Message)
	}
	return ch.Close(ctx)
}

// appendRange gives each row a token: the offset to resume from once it is committed.
func appendRange(ctx context.Context, ch *channel.Channel, from, to int) error {
	for offset := from; offset < to; offset++ {
		if err := ch.Append(ctx, strconv.Itoa(offset+1), channel.Structs(source[offset])); err != nil {
			return err
		}
	}
	return nil
}

// produceAndVanish leaves rows uncommitted, as a crash would. The next to open
// the channel discards them, and the long lag keeps them from committing first.
func produceAndVanish(ctx context.Context, db *penstock.DB, readings *table.Table, out io.Writer) error {
	ch, err := db.OpenChannel(ctx, readings, "boiler", channel.Options{MaxLag: time.Hour})
	if err != nil {
		return err
	}
	if err := appendRange(ctx, ch, 0, 2); err != nil {
		return err
	}
	if err := ch.WaitFor(ctx, "2"); err != nil {
		return err
	}
	if err := appendRange(ctx, ch, 2, 4); err != nil {
		return err
	}
	fmt.Fprintln(out, "cut off after appending 4 rows, with the token at", ch.OffsetToken())
	return nil
}

// reportFromRooms has no log to resume from, so each goroutine waits for its acknowledgement.
func reportFromRooms(ctx context.Context, db *penstock.DB, readings *table.Table, out io.Writer) error {
	elastic, err := db.OpenElastic(ctx, readings)
	if err != nil {
		return err
	}
	rooms := []reading{{101, "hall", 19.5}, {102, "kitchen", 22}, {103, "cellar", 11.2}}
	var group errgroup.Group
	for _, r := range rooms {
		group.Go(func() error {
			ack, err := elastic.Append(ctx, channel.Structs(r))
			if err != nil {
				return err
			}
			commit, err := ack.Wait(ctx)
			return errors.Join(err, commit.Err())
		})
	}
	if err := errors.Join(group.Wait(), elastic.Close(ctx)); err != nil {
		return err
	}
	fmt.Fprintln(out, len(rooms), "Elastic appends acknowledged")
	return nil
}

func printIDs(ctx context.Context, readings *table.Table, out io.Writer) error {
	scan, err := readings.Scan(ctx, "reading_id")
	if err != nil {
		return err
	}
	defer scan.Release()
	fmt.Fprint(out, "in the table:")
	for scan.Next() {
		ids := scan.Record().Column(0)
		for row := range ids.Len() {
			fmt.Fprint(out, " ", format.Text(ids, row))
		}
	}
	fmt.Fprintln(out)
	return scan.Err()
}
