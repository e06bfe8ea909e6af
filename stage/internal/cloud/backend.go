// Package cloud is what the backends of S3, Azure and Google Cloud Storage share:
// all of a stage.Backend and of a queue but the calls to the vendor's SDK.
package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/penstock/penstock/stage"
)

// Bucket is one bucket or container. Keys are whole, and so is the Path of each
// File. Every method is safe for concurrent use, retries a few times what is
// transient, and returns errors from [Fault]. A File whose size the service did not
// give has [UnknownSize].
type Bucket interface {
	// List returns a page, less any folders that the service keeps as objects
	// whose keys do not end in "/".
	List(ctx context.Context, prefix, token string) (page []stage.File, next string, err error)
	Stat(ctx context.Context, key string) (stage.File, error)
	// Get reads some bytes, at least one, of that version and no other. The caller
	// checks that the reply holds the bytes that were asked for.
	Get(ctx context.Context, file stage.File, offset, length int64) (Reply, error)
	// Upload makes no request yet.
	Upload(key string, mode stage.CreateMode) Upload
	// Delete is as stage.Backend's.
	Delete(ctx context.Context, key, version string) error
}

// UnknownSize stands for a length that a reply lacks.
const UnknownSize = -1

// SizeOf returns a length as an SDK gives it.
func SizeOf(length *int64) int64 {
	if length == nil {
		return UnknownSize
	}
	return *length
}

// checkDescribed refuses a file that the service described only in part. With no
// size it would load as empty, and with no version a purge would delete any version.
func checkDescribed(file stage.File) error {
	switch {
	case file.Version == "":
		return fmt.Errorf("the service gave no ETag or generation for %q, without which its versions cannot be told apart", file.Path)
	case file.Size < 0:
		return fmt.Errorf("the service gave no size for %q", file.Path)
	}
	return nil
}

// backend is a folder of a bucket.
type backend struct {
	bucket Bucket
	folder string
	client *http.Client
}

// NewBackend takes a folder as [SplitURL] gives it, and the bucket's client.
func NewBackend(bucket Bucket, folder string, client *http.Client) stage.Remote {
	return &backend{patientBucket{bucket}, folder, client}
}

// SplitURL cuts a stage's URL into its scheme, that many more parts, and the rest,
// which is empty or ends in "/". Nothing is percent-decoded.
func SplitURL(url string, n int) (scheme string, parts []string, folder string, err error) {
	scheme, rest, _ := strings.Cut(url, "://")
	for range n {
		var part string
		if part, rest, _ = strings.Cut(rest, "/"); part == "" || strings.ContainsAny(part, "@?# \\") {
			// It is not shown, since it may hold a secret.
			return "", nil, "", fmt.Errorf("%w: the %s URL names no bucket or container, or has credentials in it", stage.ErrInvalidPath, scheme)
		}
		parts = append(parts, part)
	}
	if rest == "" {
		return strings.ToLower(scheme), parts, "", nil
	}
	return strings.ToLower(scheme), parts, strings.TrimSuffix(rest, "/") + "/", stage.CheckPath(rest)
}

func (b *backend) CloseIdleConnections() { b.client.CloseIdleConnections() }

func (b *backend) key(ctx context.Context, path string) (string, error) {
	return b.folder + path, cmp.Or(ctx.Err(), stage.CheckPath(path))
}

func (b *backend) List(ctx context.Context, prefix, token string) ([]stage.File, string, error) {
	if _, err := b.key(ctx, cmp.Or(prefix, "anything")); err != nil {
		return nil, "", err
	}
	files, next, err := b.bucket.List(ctx, b.folder+prefix, token)
	if errors.Is(err, stage.ErrNotFound) {
		// No caller may take a missing bucket for a missing file.
		return nil, "", fmt.Errorf("the bucket or container does not exist: %v", err) //nolint:errorlint // as above
	} else if err != nil {
		return nil, "", err
	}
	page := files[:0]
	for _, file := range files {
		file.Path = strings.TrimPrefix(file.Path, b.folder)
		if file.Path == "" { // the folder's own placeholder
			continue
		}
		err := checkDescribed(file)
		if err != nil && strings.HasSuffix(file.Path, "/") { // a real folder has no version
			continue
		}
		if err != nil {
			return nil, "", err
		}
		page = append(page, file)
	}
	return page, next, nil
}

func (b *backend) Stat(ctx context.Context, path string) (stage.File, error) {
	key, err := b.key(ctx, path)
	if err != nil {
		return stage.File{}, err
	}
	file, err := b.bucket.Stat(ctx, key)
	if err != nil {
		return stage.File{}, err
	}
	file.Path = path
	if err := checkDescribed(file); err != nil {
		return stage.File{}, err
	}
	return file, nil
}

// Open makes no request, so that a small file costs one.
func (b *backend) Open(ctx context.Context, file stage.File) (stage.Reader, error) {
	key, err := b.key(ctx, file.Path)
	if err != nil {
		return nil, err
	}
	file.Path = key
	return &reader{ctx: ctx, bucket: b.bucket, file: file}, nil
}

func (b *backend) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	key, err := b.key(ctx, path)
	if err != nil {
		return nil, err
	}
	return newWriter(ctx, path, b.bucket.Upload(key, mode)), nil
}

func (b *backend) Delete(ctx context.Context, path, version string) error {
	key, err := b.key(ctx, path)
	if err != nil {
		return err
	}
	return b.bucket.Delete(ctx, key, version)
}
