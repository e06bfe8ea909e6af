package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

// These need an S3 server that is quicker than moto, such as SeaweedFS:
//
//	PENSTOCK_S3=http://127.0.0.1:8333 go test ./internal/test/bench -run '^$' -bench S3 -benchtime 5x -timeout 1h

// bucket has a workload's files, which are in a local folder too.
type bucket struct {
	workload
	b              *testing.B
	name, endpoint string
	folder         string
	keys           []string
}

const keyID, secretKey = "test", "testsecret"

func newBucket(b *testing.B, w workload) *bucket {
	ctx := b.Context()
	k := &bucket{workload: w, b: b, name: strings.ToLower(rand.Text()), folder: b.TempDir()}
	k.endpoint = testenv.Server(b, "PENSTOCK_S3", "an S3 server whose key is "+keyID+" and "+secretKey)
	laketest.Check(b, prepareData(ctx, config{data: k.folder, scale: 1, workloads: []workload{w}}))
	client := k.client(k.endpoint)
	laketest.Check(b, laketest.Err(client.CreateBucket(ctx, &sdk.CreateBucketInput{Bucket: &k.name})))
	var uploads errgroup.Group
	uploads.SetLimit(8)
	for file, err := range stage.New("input", k.folder, stage.Local(k.folder, nil)).List(ctx, w.path) {
		laketest.Check(b, err)
		k.keys = append(k.keys, file.Path)
		uploads.Go(func() error {
			content, err := os.ReadFile(filepath.Join(k.folder, file.Path))
			if err != nil {
				return err
			}
			return laketest.Err(client.PutObject(ctx, &sdk.PutObjectInput{Bucket: &k.name, Key: &file.Path, Body: bytes.NewReader(content)}))
		})
	}
	laketest.Check(b, uploads.Wait())
	laketest.Check(b, warmUp(ctx, job{Workload: w.name, Data: k.folder, Rows: w.fullRows}, w))
	return k
}

func (k *bucket) client(endpoint string) *sdk.Client {
	return sdk.New(sdk.Options{
		Region: "us-east-1", BaseEndpoint: &endpoint, UsePathStyle: true, HTTPClient: &http.Client{},
		Credentials:                credentials.NewStaticCredentialsProvider(keyID, secretKey, ""),
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired, ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	})
}

// download reads files one after another, each in one plain request.
func (k *bucket) download(ctx context.Context, endpoint string, keys []string) error {
	client, buffer := k.client(endpoint), make([]byte, 1<<20)
	for _, key := range keys {
		object, err := client.GetObject(ctx, &sdk.GetObjectInput{Bucket: &k.name, Key: &key})
		if err != nil {
			return err
		}
		_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, object.Body, buffer)
		if _ = object.Body.Close(); err != nil {
			return err
		}
	}
	return nil
}

// timeLoad times work in a new lake whose stage is at the endpoint, or else is the folder.
func (k *bucket) timeLoad(took timings, side, endpoint string, work func(*penstock.DB, pipe.Copy) error) {
	b, ctx := k.b, k.b.Context()
	db, err := penstock.Open(ctx, b.TempDir(), &penstock.Options{Backends: []stage.Opener{s3.Opener{}}})
	laketest.Check(b, err)
	laketest.Check(b, laketest.Err(db.CreateTable(ctx, k.workload.name, k.columns)))
	location, access := k.folder, stage.Access{}
	if endpoint != "" {
		location, access = "s3://"+k.name, stage.Access{Endpoint: endpoint, Credentials: stage.Credentials{KeyID: keyID, SecretKey: secretKey}}
	}
	laketest.Check(b, laketest.Err(db.CreateStage(ctx, "input", location, access)))
	took.add(b, side, func() error { return work(db, k.copyFrom("input")) })
	benchLake{DB: db, b: b}.mustHave(k.workload.name, k.fullRows)
	laketest.Check(b, db.Close())
}

func (k *bucket) copy(db *penstock.DB, c pipe.Copy) error {
	return laketest.Err(db.Copy(k.b.Context(), c))
}

// BenchmarkS3Large loads lineitem from the server, and from a folder, and only downloads it.
func BenchmarkS3Large(b *testing.B) {
	k, took := newBucket(b, lineitem), timings{}
	for b.Loop() {
		k.timeLoad(took, "local", "", k.copy)
		k.timeLoad(took, "s3", k.endpoint, k.copy)
		took.add(b, "download", func() error { return k.download(b.Context(), k.endpoint, k.keys) })
	}
	took.report(b, "local", "s3", "download")
}

// BenchmarkS3Tiny loads the 10,000 tiny files with 30 ms added to each request. Its
// baseline is to do no more than download them one after another, timed on a sample.
func BenchmarkS3Tiny(b *testing.B) {
	const sample = 100
	ctx, k := b.Context(), newBucket(b, tiny(b))
	distant, took := delayed(b, k.endpoint, 30*time.Millisecond), timings{}
	for b.Loop() {
		took.add(b, "sample", func() error { return k.download(ctx, distant, k.keys[:sample]) })
		k.timeLoad(took, "copy", distant, k.copy)
		k.timeLoad(took, "pipe", distant, func(db *penstock.DB, c pipe.Copy) error {
			p, err := db.CreatePipe(ctx, "pipe", c)
			if err == nil {
				_, err = p.InsertFiles(ctx, k.keys...)
			}
			if err != nil {
				return err
			}
			return p.Drain(ctx)
		})
	}
	b.ReportMetric(0, "ns/op")
	serial := summarize(took["sample"]).Seconds * float64(len(k.keys)) / sample
	b.ReportMetric(serial, "serial-s")
	for _, side := range []string{"copy", "pipe"} {
		b.ReportMetric(serial/summarize(took[side]).Seconds, "serial/"+side)
	}
}

// delayed returns an endpoint that holds back whatever is sent to it. It relays
// bytes, since a proxy that parsed HTTP would take its share of the cores.
func delayed(b *testing.B, endpoint string, delay time.Duration) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	laketest.Check(b, err)
	b.Cleanup(func() { laketest.Check(b, listener.Close()) })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, strings.TrimPrefix(endpoint, "http://"), delay)
		}
	}()
	return "http://" + listener.Addr().String()
}

func relay(client net.Conn, address string, delay time.Duration) {
	defer client.Close() //nolint:errcheck // a relay that fails shows as a load that fails
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close() //nolint:errcheck // likewise
	go func() { _, _ = io.Copy(struct{ io.Writer }{client}, struct{ io.Reader }{server}) }()
	for request := make([]byte, 16<<10); err == nil; {
		var n int
		if n, err = client.Read(request); err == nil {
			time.Sleep(delay)
			_, err = server.Write(request[:n])
		}
	}
}
