package s3

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
	"github.com/google/uuid"

	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/internal/cloud"
)

var encryptions = map[string]types.ServerSideEncryption{
	"": "", "AWS_SSE_S3": types.ServerSideEncryptionAes256, "AWS_SSE_KMS": types.ServerSideEncryptionAwsKms,
}

func cannedACL(a stage.Access) types.ObjectCannedACL {
	return types.ObjectCannedACL(strings.ToLower(a.ACL))
}

// writerMark is the metadata by which a conditional write knows its own object.
const writerMark = "penstock-writer"

// upload is a cloud.Upload.
type upload struct {
	bucket      *bucket
	key         string
	ifNoneMatch *string
	metadata    map[string]string

	id       *string
	checksum types.ChecksumAlgorithm
	mu       sync.Mutex
	parts    map[int]types.CompletedPart
}

func (b *bucket) Upload(key string, mode stage.CreateMode) cloud.Upload {
	u := &upload{bucket: b, key: key, parts: map[int]types.CompletedPart{}}
	if mode == stage.IfAbsent {
		u.ifNoneMatch, u.metadata = aws.String("*"), map[string]string{writerMark: uuid.NewString()}
	}
	return u
}

func (u *upload) Put(ctx context.Context, data []byte) (stage.File, error) {
	if err := u.checkAbsent(ctx); err != nil {
		return u.settle(ctx, err)
	}
	a := u.bucket.access
	out, err := call(ctx, u.bucket, (*awss3.Client).PutObject, func() *awss3.PutObjectInput {
		return &awss3.PutObjectInput{
			Bucket: u.bucket.name, Key: &u.key, Body: bytes.NewReader(data), IfNoneMatch: u.ifNoneMatch, Metadata: u.metadata,
			ServerSideEncryption: encryptions[a.Encryption], SSEKMSKeyId: optional(a.KMSKey), ACL: cannedACL(a),
		}
	})
	if err != nil {
		return u.settle(ctx, err)
	}
	return u.written(out.ETag, out.ResultMetadata), nil
}

func (u *upload) Begin(ctx context.Context) error {
	client, err := u.bucket.client(ctx)
	if err != nil {
		return err
	}
	if client.Options().RequestChecksumCalculation == aws.RequestChecksumCalculationWhenSupported {
		u.checksum = types.ChecksumAlgorithmCrc32 // what the parts will have must be declared here
	}
	a := u.bucket.access
	out, err := call(ctx, u.bucket, (*awss3.Client).CreateMultipartUpload, func() *awss3.CreateMultipartUploadInput {
		return &awss3.CreateMultipartUploadInput{
			Bucket: u.bucket.name, Key: &u.key, Metadata: u.metadata, ChecksumAlgorithm: u.checksum,
			ServerSideEncryption: encryptions[a.Encryption], SSEKMSKeyId: optional(a.KMSKey), ACL: cannedACL(a),
		}
	})
	if err == nil {
		u.id = out.UploadId
	}
	return err
}

func (u *upload) Part(ctx context.Context, number int, data []byte) error {
	out, err := call(ctx, u.bucket, (*awss3.Client).UploadPart, func() *awss3.UploadPartInput {
		return &awss3.UploadPartInput{
			Bucket: u.bucket.name, Key: &u.key, UploadId: u.id, PartNumber: aws.Int32(int32(number)), Body: bytes.NewReader(data),
			ChecksumAlgorithm: u.checksum,
		}
	})
	if err != nil {
		return err
	}
	part := types.CompletedPart{PartNumber: aws.Int32(int32(number)), ETag: out.ETag}
	if u.checksum != "" {
		part.ChecksumCRC32 = out.ChecksumCRC32
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.parts[number] = part
	return nil
}

func (u *upload) Complete(ctx context.Context, parts int) (stage.File, error) {
	if err := u.checkAbsent(ctx); err != nil {
		return u.settle(ctx, err)
	}
	var whole types.CompletedMultipartUpload
	for number := 1; number <= parts; number++ {
		whole.Parts = append(whole.Parts, u.parts[number])
	}
	out, err := call(ctx, u.bucket, (*awss3.Client).CompleteMultipartUpload, func() *awss3.CompleteMultipartUploadInput {
		return &awss3.CompleteMultipartUploadInput{
			Bucket: u.bucket.name, Key: &u.key, UploadId: u.id, MultipartUpload: &whole, IfNoneMatch: u.ifNoneMatch,
		}
	})
	if err != nil {
		return u.settle(ctx, err)
	}
	return u.written(out.ETag, out.ResultMetadata), nil
}

func (u *upload) Abort(ctx context.Context) error {
	_, err := call(ctx, u.bucket, (*awss3.Client).AbortMultipartUpload, func() *awss3.AbortMultipartUploadInput {
		return &awss3.AbortMultipartUploadInput{Bucket: u.bucket.name, Key: &u.key, UploadId: u.id}
	})
	if hasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}

func (u *upload) written(etag *string, reply middleware.Metadata) stage.File {
	modified, ok := awsmiddleware.GetServerTime(reply)
	if !ok {
		modified = time.Now()
	}
	return fileOf(u.key, etag, nil, &modified)
}

// checkAbsent looks before a conditional write to a compatible service, which may
// ignore If-None-Match. Like a failed condition, a key that is taken is stage.ErrChanged.
func (u *upload) checkAbsent(ctx context.Context) error {
	if u.ifNoneMatch == nil {
		return nil
	}
	client, err := u.bucket.client(ctx)
	if err != nil {
		return err
	}
	if client.Options().BaseEndpoint == nil { // AWS itself
		return nil
	}
	_, err = u.bucket.head(ctx, u.key)
	switch {
	case err == nil:
		return stage.ErrChanged
	case errors.Is(err, stage.ErrTransient):
		return err
	default: // it is missing, or this writer has no right to look; the write reports any other fault
		return nil
	}
}

// settle finds out whether a conditional write lost to another writer, or only to
// its own earlier attempt, whose answer did not come.
func (u *upload) settle(ctx context.Context, failure error) (stage.File, error) {
	taken := errors.Is(failure, stage.ErrChanged)
	uploadGone := hasStatus(failure, http.StatusNotFound) // as it is once an earlier attempt has completed it
	if u.ifNoneMatch == nil || !taken && !uploadGone {
		return stage.File{}, failure
	}
	found, hasMark, err := u.look(ctx)
	if !taken && !hasMark && !errors.Is(err, stage.ErrTransient) {
		return stage.File{}, failure
	}
	return cloud.SettleCreate(u.key, found, hasMark, err)
}

func (u *upload) look(ctx context.Context) (found stage.File, hasMark bool, err error) {
	out, err := u.bucket.head(ctx, u.key)
	if err != nil {
		return stage.File{}, false, err
	}
	return fileOf(u.key, out.ETag, out.ContentLength, out.LastModified), out.Metadata[writerMark] == u.metadata[writerMark], nil
}
