package gcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"

	"github.com/penstock/penstock/internal/endpoint"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/internal/cloud"
)

const (
	storageHost = "storage.googleapis.com"
	storagePath = "/storage/v1"
	largestPage = 1000
	longestName = 1024

	// Retries are few and quick, since package cloud waits out throttling, and pipes retry above that.
	mostAttempts = 3
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * firstPause
)

// bucket is a cloud.Bucket on the JSON API.
type bucket struct {
	handle *storage.BucketHandle
	client *http.Client
	kmsKey string
}

func newBucket(ctx context.Context, name string, access stage.Access, base *http.Client, who *identity) (*bucket, error) {
	home, err := endpoint.Parse(cmp.Or(access.Endpoint, storageHost))
	if err != nil {
		return nil, err
	}
	if home.Path != "" && home.Path != storagePath {
		// The SDK would leave any other out of its uploads.
		return nil, errors.New("an endpoint of Google Cloud Storage has no path but " + storagePath + "/")
	}
	home.Path = storagePath + "/"
	client := &http.Client{Transport: &transport{base.Transport, home, who}, CheckRedirect: base.CheckRedirect}
	// Without WithoutAuthentication it looks for default credentials, though it has a client.
	sdk, err := storage.NewClient(ctx, option.WithHTTPClient(client), option.WithEndpoint(home.String()), option.WithoutAuthentication(),
		option.WithTelemetryDisabled(), storage.WithDisabledClientMetrics(), storage.WithJSONReads())
	if err != nil {
		return nil, err
	}
	sdk.SetRetry(storage.WithPolicy(storage.RetryAlways), storage.WithMaxAttempts(mostAttempts),
		storage.WithBackoff(gax.Backoff{Initial: firstPause, Max: longestPause}),
		storage.WithErrorFunc(isTransient))
	return &bucket{sdk.Bucket(name), client, access.KMSKey}, nil
}

func (b *bucket) object(key string) (*storage.ObjectHandle, error) {
	if len(key) > longestName || !utf8.ValidString(key) || strings.ContainsAny(key, "\r\n") {
		return nil, fmt.Errorf("%w: an object's name is at most %d bytes of UTF-8, with no line break", stage.ErrInvalidPath, longestName)
	}
	return b.handle.Object(key), nil
}

// listedAttributes are those that fileOf reads.
var listedAttributes = []string{"Name", "Size", "Generation", "Created", "Finalized", "Updated", "StorageClass"}

// fileOf dates a file by when its content was written. Updated will not do: it moves
// with any metadata, such as the storage class that a lifecycle rule sets, and an
// old file that seems new is loaded again.
func fileOf(a *storage.ObjectAttrs) stage.File {
	file := stage.File{Path: a.Name, Size: a.Size, Modified: a.Created}
	if a.Generation > 0 {
		file.Version = strconv.FormatInt(a.Generation, 10)
	}
	if a.Finalized.After(a.Created) {
		file.Modified = a.Finalized
	}
	// An object in a zonal bucket can be appended to, within its generation, until it is finalized.
	if a.StorageClass == "RAPID" && a.Finalized.IsZero() {
		file.InPlace = true
		file.Weak = true
		file.Modified = a.Updated
	}
	return file
}

// generationOf refuses the numbers that the SDK would take for any generation.
func generationOf(version string) (int64, error) {
	generation, err := strconv.ParseInt(version, 10, 64)
	if err != nil || generation <= 0 {
		return 0, fmt.Errorf("%w: the version %q is no generation", stage.ErrChanged, version)
	}
	return generation, nil
}

func (b *bucket) List(ctx context.Context, prefix, token string) ([]stage.File, string, error) {
	query := &storage.Query{Prefix: prefix, Projection: storage.ProjectionNoACL}
	if err := query.SetAttrSelection(listedAttributes); err != nil {
		return nil, "", err
	}
	var objects []*storage.ObjectAttrs
	next, err := iterator.NewPager(b.handle.Objects(ctx, query), largestPage, token).NextPage(&objects)
	if err != nil {
		return nil, "", fault(ctx, err)
	}
	page := make([]stage.File, len(objects))
	for i, object := range objects {
		page[i] = fileOf(object)
	}
	return page, next, nil
}

func (b *bucket) Stat(ctx context.Context, key string) (stage.File, error) {
	object, err := b.object(key)
	if err != nil {
		return stage.File{}, err
	}
	attrs, err := object.Attrs(ctx)
	if err != nil {
		return stage.File{}, fault(ctx, err)
	}
	return fileOf(attrs), nil
}

func (b *bucket) Get(ctx context.Context, file stage.File, offset, length int64) (cloud.Reply, error) {
	object, err := b.object(file.Path)
	if err != nil {
		return cloud.Reply{}, err
	}
	generation, err := generationOf(file.Version)
	if err != nil {
		return cloud.Reply{}, err
	}
	body := &download{}
	r, err := object.Generation(generation).NewRangeReader(context.WithValue(ctx, callKey{}, body), offset, length)
	if err != nil {
		return cloud.Reply{}, fault(ctx, err)
	}
	body.ReadCloser = r
	return cloud.Reply{Body: body, ContentRange: body.contentRange, ContentLength: body.contentLength}, nil
}

func (b *bucket) Delete(ctx context.Context, key, version string) error {
	object, err := b.object(key)
	if err != nil {
		return err
	}
	if version != "" {
		generation, err := generationOf(version)
		if err != nil {
			return err
		}
		// To name the generation would destroy it even in a bucket that keeps old ones.
		object = object.If(storage.Conditions{GenerationMatch: generation})
	}
	return fault(ctx, object.Delete(ctx))
}
