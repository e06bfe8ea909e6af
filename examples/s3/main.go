// S3 loads the JSON files of a bucket's folder into the table raw, each exactly
// once, until it is interrupted:
//
//	go run ./examples/s3 -url s3://bucket/orders/ -dir lake -queue https://sqs.eu-west-1.amazonaws.com/123456789012/orders
//
// The bucket must send its ObjectCreated events to the queue. With no queue, the
// folder is listed from time to time. Credentials come from the AWS SDK's default
// chain. For an emulator or a compatible service, add -endpoint http://127.0.0.1:9000.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
	"github.com/penstock/penstock/table"
)

type settings struct {
	dir, url, queue string
	poll            time.Duration
	opener          s3.Opener
}

func main() {
	var s settings
	flag.StringVar(&s.url, "url", "", "the folder to load, as s3://bucket/folder/")
	flag.StringVar(&s.queue, "queue", "", "the URL of the SQS queue that announces its files")
	flag.DurationVar(&s.poll, "poll", 30*time.Second, "how often to list the folder, if there is no queue")
	flag.StringVar(&s.dir, "dir", "lake", "the lake's folder")
	flag.StringVar(&s.opener.Endpoint, "endpoint", "", "the address of an emulator or a compatible service")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, s, slog.Default()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, s settings, logger *slog.Logger) (err error) {
	if s.url == "" {
		return errors.New("-url must name a folder, as s3://bucket/folder/")
	}
	options := &penstock.Options{Backends: []stage.Opener{s.opener}, Logger: logger}
	arrivals := pipe.Options{LoadExisting: true, Poll: s.poll}
	if s.queue != "" {
		queue, openErr := s.opener.OpenQueue(ctx, s.queue, stage.Access{})
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, queue.Close()) }()
		options.EventSources = map[string]stage.EventSource{"queue": queue}
		// A listing now and then finds any file whose event was lost.
		arrivals = pipe.Options{LoadExisting: true, Events: "queue", Reconcile: time.Hour}
	}
	db, err := penstock.Open(ctx, s.dir, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	// These are safe to call at every start.
	if _, err := db.CreateTable(ctx, "raw", []table.Column{{Name: "payload", Type: format.Variant}}); err != nil {
		return err
	}
	if _, err := db.CreateStage(ctx, "landing", s.url); err != nil {
		return err
	}
	if _, err := db.CreatePipe(ctx, "raw", pipe.Copy{Into: "raw", From: "landing", Format: format.JSON{}}, arrivals); err != nil {
		return err
	}
	if err := db.Run(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}
