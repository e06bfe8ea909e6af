package azure

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/google/uuid"

	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/internal/cloud"
)

// uploadMark is the metadata by which an IfAbsent upload knows its own blob.
const uploadMark = "penstock_upload"

type upload struct {
	*bucket
	key, id string
	client  *blockblob.Client
	invalid error // about the key, in place of a client

	// Both are nil unless the blob must be new.
	condition *blob.AccessConditions
	mark      metadata
}

func (b *bucket) Upload(key string, mode stage.CreateMode) cloud.Upload {
	u := &upload{bucket: b, key: key, id: uuid.NewString()}
	u.client, u.invalid = b.blob(key)
	if mode == stage.IfAbsent {
		u.condition = &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}}
		u.mark = metadata{uploadMark: &u.id}
	}
	return u
}

func (u *upload) Put(ctx context.Context, data []byte) (stage.File, error) {
	if u.invalid != nil {
		return stage.File{}, u.invalid
	}
	reply, err := u.client.Upload(ctx, streaming.NopCloser(bytes.NewReader(data)), &blockblob.UploadOptions{AccessConditions: u.condition, Metadata: u.mark})
	return u.outcome(ctx, describe(reply.ETag, reply.LastModified), err)
}

// Begin needs no request: blocks are staged under the blob's name.
func (u *upload) Begin(context.Context) error { return u.invalid }

func (u *upload) Part(ctx context.Context, number int, data []byte) error {
	_, err := u.client.StageBlock(ctx, u.blockID(number), streaming.NopCloser(bytes.NewReader(data)), nil)
	return u.fault(ctx, err)
}

// blockID is unique to the upload, since all writers of a name share its blocks.
// Azure wants every id of a blob to be of one length.
func (u *upload) blockID(number int) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s-%05d", u.id, number))
}

func (u *upload) Complete(ctx context.Context, parts int) (stage.File, error) {
	blocks := make([]string, parts)
	for i := range blocks {
		blocks[i] = u.blockID(i + 1)
	}
	reply, err := u.client.CommitBlockList(ctx, blocks, &blockblob.CommitBlockListOptions{AccessConditions: u.condition, Metadata: u.mark})
	return u.outcome(ctx, describe(reply.ETag, reply.LastModified), err)
}

// Abort has nothing to call. Blocks that are not committed show nowhere, and expire in a week.
func (*upload) Abort(context.Context) error { return nil }

// outcome finds out whose blob is in the way: it is this upload's own if the
// reply to an earlier attempt was lost.
func (u *upload) outcome(ctx context.Context, file stage.File, err error) (stage.File, error) {
	lostBlocks := codeOf(err) == "InvalidBlockList"
	err = u.fault(ctx, err)
	taken := errors.Is(err, stage.ErrExists) || errors.Is(err, stage.ErrChanged)
	if u.condition == nil || !taken && !lostBlocks {
		return file, err
	}
	found, m, lookErr := u.stat(ctx, u.key)
	if !taken && lookErr != nil { // nothing shows that any commit came before
		return stage.File{}, err
	}
	if errors.Is(lookErr, errCopying) { // no upload makes a copy
		lookErr = nil
	}
	return cloud.SettleCreate(u.key, found, m.get(uploadMark) == u.id, lookErr)
}
