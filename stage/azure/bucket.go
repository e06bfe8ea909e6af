package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/internal/cloud"
)

// mostListed is the service's limit for a page.
const mostListed = 5000

var errCopying = fmt.Errorf("%w: the blob is still being copied", stage.ErrTransient)

// bucket is a container.
type bucket struct {
	*service
	container *container.Client
	pageSize  int32
}

// blob refuses a key that Azure would take for another, which could be outside the stage.
func (b *bucket) blob(key string) (*blockblob.Client, error) {
	if strings.Contains(key, `\`) || strings.Contains("/"+key+"/", "/./") {
		return nil, fmt.Errorf(`%w: %q: the name of a blob can have no backslash and no "." part`, stage.ErrInvalidPath, key)
	}
	return b.container.NewBlockBlobClient(key), nil
}

func (b *bucket) List(ctx context.Context, prefix, token string) ([]stage.File, string, error) {
	options := &container.ListBlobsFlatOptions{Include: container.ListBlobsInclude{Metadata: true, Copy: true}, MaxResults: &b.pageSize}
	if prefix != "" {
		options.Prefix = &prefix
	}
	if token != "" {
		options.Marker = &token
	}
	reply, err := b.container.NewListBlobsFlatPager(options).NextPage(ctx)
	if err != nil {
		return nil, "", b.fault(ctx, err)
	}
	if reply.Segment == nil {
		return nil, "", fmt.Errorf("the reply of %s is no list of blobs", b.url.Host)
	}
	page := make([]stage.File, 0, len(reply.Segment.BlobItems))
	for _, item := range reply.Segment.BlobItems {
		p := valueOf(item.Properties)
		file := describe(p.ETag, p.LastModified)
		file.Path, file.Size = valueOf(item.Name), cloud.SizeOf(p.ContentLength)
		file.InPlace = canGrow(p.BlobType, p.IsSealed, valueOf(p.ResourceType))
		if whyNoFile(file.Size, valueOf(p.ResourceType), item.Metadata, p.CopyStatus) == nil {
			page = append(page, file)
		}
	}
	// A hierarchical namespace sorts "/" before every other byte.
	slices.SortFunc(page, func(a, b stage.File) int { return strings.Compare(a.Path, b.Path) })
	return page, valueOf(reply.NextMarker), nil
}

func (b *bucket) Stat(ctx context.Context, key string) (stage.File, error) {
	file, _, err := b.stat(ctx, key)
	return file, err
}

func (b *bucket) stat(ctx context.Context, key string) (stage.File, metadata, error) {
	client, err := b.blob(key)
	if err != nil {
		return stage.File{}, nil, err
	}
	var response *http.Response // the SDK has no field for the resource type
	reply, err := client.GetProperties(policy.WithCaptureResponse(ctx, &response), nil)
	if err != nil {
		return stage.File{}, nil, b.fault(ctx, err)
	}
	file := describe(reply.ETag, reply.LastModified)
	file.Path, file.Size = key, cloud.SizeOf(reply.ContentLength)
	resourceType := response.Header.Get("x-ms-resource-type")
	file.InPlace = canGrow(reply.BlobType, reply.IsSealed, resourceType)
	if err := whyNoFile(file.Size, resourceType, reply.Metadata, reply.CopyStatus); err != nil {
		return stage.File{}, nil, err
	}
	return file, reply.Metadata, nil
}

func (b *bucket) Get(ctx context.Context, file stage.File, offset, length int64) (cloud.Reply, error) {
	client, err := b.blob(file.Path)
	if err != nil {
		return cloud.Reply{}, err
	}
	out, err := client.DownloadStream(ctx, &blob.DownloadStreamOptions{
		Range: blob.HTTPRange{Offset: offset, Count: length}, AccessConditions: ifAt(file.Version),
	})
	if err != nil {
		return cloud.Reply{}, b.versionFault(ctx, file.Path, err)
	}
	if out.Body == nil {
		return cloud.Reply{}, fmt.Errorf("the reply of %s has no content", b.url.Host)
	}
	reply := cloud.Reply{Body: out.Body, ContentRange: valueOf(out.ContentRange), ContentLength: cloud.SizeOf(out.ContentLength)}
	if valueOf(out.CopyStatus) == blob.CopyStatusTypePending {
		reply.Close()
		return cloud.Reply{}, errCopying
	}
	return reply, nil
}

func (b *bucket) Delete(ctx context.Context, key, version string) error {
	client, err := b.blob(key)
	if err != nil {
		return err
	}
	_, err = client.Delete(ctx, &blob.DeleteOptions{AccessConditions: ifAt(version)})
	return b.versionFault(ctx, key, err)
}

// versionFault looks again at a blob that failed a condition, as one that is
// gone or is being copied over does too.
func (b *bucket) versionFault(ctx context.Context, key string, err error) error {
	if err = b.fault(ctx, err); errors.Is(err, stage.ErrChanged) {
		if _, now := b.Stat(ctx, key); errors.Is(now, stage.ErrNotFound) || errors.Is(now, errCopying) {
			return now
		}
	}
	return err
}

// whyNoFile is nil for a blob that is a file. The empty blob of an unfinished
// copy is none: to load it would use up its name.
func whyNoFile(size int64, resourceType string, m metadata, copied *blob.CopyStatusType) error {
	switch status := valueOf(copied); {
	case status == blob.CopyStatusTypePending:
		return errCopying
	case size > 0:
	case resourceType == "directory" || strings.EqualFold(m.get("hdi_isfolder"), "true"):
		return fmt.Errorf("%w: it is a folder", stage.ErrNotFound)
	case status == blob.CopyStatusTypeAborted || status == blob.CopyStatusTypeFailed:
		return fmt.Errorf("%w: its copy did not finish", stage.ErrNotFound)
	}
	return nil
}

// canGrow reports whether a blob shows its content before its writer has finished.
// Append and page blobs do. So may any file in a hierarchical namespace, which alone
// has resource types: each flush shows, and nothing says whether the file was closed.
func canGrow(kind *blob.BlobType, sealed *bool, resourceType string) bool {
	switch valueOf(kind) {
	case blob.BlobTypeAppendBlob:
		return !valueOf(sealed)
	case blob.BlobTypePageBlob:
		return true
	}
	return resourceType == "file"
}

// describe drops the quotes that an ETag has in a header, and lacks in a listing.
func describe(etag *azcore.ETag, modified *time.Time) stage.File {
	return stage.File{Version: strings.Trim(string(valueOf(etag)), `"`), Modified: valueOf(modified).UTC()}
}

func ifAt(version string) *blob.AccessConditions {
	if version == "" {
		return nil
	}
	return &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfMatch: new(azcore.ETag(`"` + version + `"`))}}
}

// metadata is a blob's. The case of its names depends on the call.
type metadata map[string]*string

func (m metadata) get(name string) string {
	for key, value := range m {
		if strings.EqualFold(key, name) {
			return valueOf(value)
		}
	}
	return ""
}

func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
