package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/internal/cloud"
)

// bucket is a cloud.Bucket.
type bucket struct {
	*session[awss3.Client]
	name   *string
	region atomic.Pointer[string] // nil until it is known
}

func newBucket(a *account, name string) *bucket {
	return &bucket{name: &name, session: newSession(a, a.newS3)}
}

func (a *account) newS3(c aws.Config) *awss3.Client {
	return awss3.NewFromConfig(c, func(o *awss3.Options) {
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired // a range has no checksum
		o.RequestChecksumCalculation = cmp.Or(o.RequestChecksumCalculation, aws.RequestChecksumCalculationWhenSupported)
		o.APIOptions = append(slices.Clip(o.APIOptions), leaveEncodingUnsigned)
		o.BaseEndpoint = cmp.Or(a.endpoint, o.BaseEndpoint)
		if o.BaseEndpoint != nil {
			// Many compatible services have no host for each bucket, and take no trailing checksum.
			o.UsePathStyle, o.RequestChecksumCalculation = true, aws.RequestChecksumCalculationWhenRequired
		}
	})
}

// weakPrefix marks the ETag of a reply whose bytes may not be the stored ones.
const weakPrefix = "W/"

func versionOf(etag *string) string {
	return strings.Trim(strings.TrimPrefix(aws.ToString(etag), weakPrefix), `"`)
}

// etagOf is nil for no version.
func etagOf(version string) *string {
	if version == "" {
		return nil
	}
	return aws.String(`"` + version + `"`)
}

func fileOf(key string, etag *string, size *int64, modified *time.Time) stage.File {
	// A listing may have fractions of a second, and a header has none.
	return stage.File{Path: key, Version: versionOf(etag), Size: cloud.SizeOf(size), Modified: aws.ToTime(modified).Truncate(time.Second)}
}

func (b *bucket) List(ctx context.Context, prefix, token string) ([]stage.File, string, error) {
	out, err := call(ctx, b, (*awss3.Client).ListObjectsV2, func() *awss3.ListObjectsV2Input {
		return &awss3.ListObjectsV2Input{
			Bucket: b.name, Prefix: optional(prefix), ContinuationToken: optional(token), MaxKeys: optional(b.opener.pageSize),
			EncodingType: types.EncodingTypeUrl, // XML cannot hold every key
		}
	})
	if err != nil {
		return nil, "", err
	}
	page, err := pageOf(out, prefix)
	if err != nil {
		return nil, "", err
	}
	switch next := aws.ToString(out.NextContinuationToken); {
	case out.IsTruncated == nil && out.Name == nil && len(page) == 0:
		return nil, "", errors.New("the answer is not a listing: the endpoint may not be one of S3")
	case !aws.ToBool(out.IsTruncated):
		return page, "", nil
	case next == "" || next == token:
		return nil, "", errors.New("the service cut a listing short and gave no way to go on: it must support ListObjectsV2")
	default:
		return page, next, nil
	}
}

// pageOf sorts and sifts, since a service that keeps real folders may list by
// them, and take one prefix for another.
func pageOf(out *awss3.ListObjectsV2Output, prefix string) (page []stage.File, err error) {
	for _, object := range out.Contents {
		key := aws.ToString(object.Key)
		if out.EncodingType == types.EncodingTypeUrl {
			if key, err = url.QueryUnescape(key); err != nil {
				return nil, fmt.Errorf("the service listed a key that is wrongly encoded: %w", err)
			}
		}
		if strings.HasPrefix(key, prefix) {
			page = append(page, fileOf(key, object.ETag, object.Size, object.LastModified))
		}
	}
	slices.SortFunc(page, func(a, b stage.File) int { return strings.Compare(a.Path, b.Path) })
	return page, nil
}

func (b *bucket) head(ctx context.Context, key string) (*awss3.HeadObjectOutput, error) {
	return call(ctx, b, (*awss3.Client).HeadObject, func() *awss3.HeadObjectInput { return &awss3.HeadObjectInput{Bucket: b.name, Key: &key} })
}

func (b *bucket) Stat(ctx context.Context, key string) (stage.File, error) {
	out, err := b.head(ctx, key)
	if hasStatus(err, http.StatusNotFound) || hasStatus(err, http.StatusBadRequest) {
		// The answer to a HEAD has no body to tell a missing bucket, or an expired token, by.
		if got, why := b.get(ctx, stage.File{Path: key}, 0, 1); why == nil {
			_ = got.Body.Close() // the file came in between
		} else if !errors.Is(why, stage.ErrChanged) {
			err = why
		}
	}
	if err != nil {
		return stage.File{}, err
	}
	if out.ContentLength == nil || strings.HasPrefix(aws.ToString(out.ETag), weakPrefix) {
		return b.statByListing(ctx, key)
	}
	return fileOf(key, out.ETag, out.ContentLength, out.LastModified), nil
}

// statByListing finds the stored size of an object that the service expands on its way.
func (b *bucket) statByListing(ctx context.Context, key string) (stage.File, error) {
	page, _, err := b.List(ctx, key, "") // a key comes before all others that start with it
	if err != nil {
		return stage.File{}, fmt.Errorf("the service gave no stored size for %q, and a listing failed: %w", key, err)
	}
	if len(page) == 0 || page[0].Path != key {
		return stage.File{}, fmt.Errorf("%w: the service gave no stored size for %q, and does not list it", stage.ErrTransient, key)
	}
	return page[0], nil
}

func (b *bucket) get(ctx context.Context, file stage.File, offset, length int64) (*awss3.GetObjectOutput, error) {
	return call(ctx, b, (*awss3.Client).GetObject, func() *awss3.GetObjectInput {
		return &awss3.GetObjectInput{
			Bucket: b.name, Key: &file.Path, IfMatch: etagOf(file.Version), Range: aws.String(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)),
		}
	})
}

// Get asks for the object as it is, and accepts gzip only if that does not give
// the stored bytes. See encoding.go.
func (b *bucket) Get(ctx context.Context, file stage.File, offset, length int64) (cloud.Reply, error) {
	reply, err := b.getVersion(ctx, file, offset, length)
	if err != nil {
		return cloud.Reply{}, err
	}
	if _, err := reply.Check(file, offset); err == nil {
		return reply, nil
	}
	reply.Close()
	return b.getVersion(acceptingGzip(ctx), file, offset, length)
}

// getVersion checks the ETag itself, since a compatible service may ignore If-Match.
func (b *bucket) getVersion(ctx context.Context, file stage.File, offset, length int64) (cloud.Reply, error) {
	out, err := b.get(ctx, file, offset, length)
	if hasStatus(err, http.StatusPreconditionFailed) {
		// Some services say this of a missing file too.
		if _, why := b.Stat(ctx, file.Path); errors.Is(why, stage.ErrNotFound) {
			err = why
		}
	}
	if err != nil {
		return cloud.Reply{}, err
	}
	reply := cloud.Reply{Body: out.Body, ContentRange: aws.ToString(out.ContentRange), ContentLength: cloud.SizeOf(out.ContentLength)}
	if err := checkVersion(versionOf(out.ETag), file.Version); err != nil {
		reply.Close()
		return cloud.Reply{}, err
	}
	return reply, nil
}

func checkVersion(found, wanted string) error {
	switch {
	case found == "":
		return errors.New("the service gave no ETag, without which a file's versions cannot be told apart")
	case found != wanted:
		return fmt.Errorf("%w: its ETag is now %q, not %q", stage.ErrChanged, found, wanted)
	}
	return nil
}

// Delete looks first, since S3 deletes a missing key with no complaint, and a
// compatible service may ignore If-Match.
func (b *bucket) Delete(ctx context.Context, key, version string) error {
	file, err := b.Stat(ctx, key)
	if err != nil {
		return err
	}
	if version != "" {
		if err := checkVersion(file.Version, version); err != nil {
			return err
		}
	}
	remove := func(ifMatch *string) error {
		_, err := call(ctx, b, (*awss3.Client).DeleteObject, func() *awss3.DeleteObjectInput {
			return &awss3.DeleteObjectInput{Bucket: b.name, Key: &key, IfMatch: ifMatch}
		})
		return err
	}
	if err = remove(etagOf(version)); version != "" && hasStatus(err, http.StatusNotImplemented) {
		err = remove(nil)
	}
	if errors.Is(err, stage.ErrNotFound) { // as after an attempt whose answer was lost
		return nil
	}
	return err
}
