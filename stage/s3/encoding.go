package s3

import (
	"context"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// The SDK always sends "Accept-Encoding: identity", and signs it. Two kinds of
// compatible service disagree:
//
//   - Google's front end rewrites the header before the signature is checked. So
//     the header is left out of the signature, as botocore leaves it out.
//   - Cloudflare R2 and Google expand an object that was stored with
//     "Content-Encoding: gzip", and ignore the range, unless the request accepts
//     gzip. Yet Cloudflare may compress a plain object if the request does. So a
//     read accepts gzip only at a second try.
const acceptEncoding = "Accept-Encoding"

type acceptGzipKey struct{}

// acceptingGzip returns a context whose requests accept gzip.
func acceptingGzip(ctx context.Context) context.Context {
	return context.WithValue(ctx, acceptGzipKey{}, true)
}

func leaveEncodingUnsigned(stack *middleware.Stack) error {
	const signing = "Signing" // the id of the SDK's step
	remove := editRequest("RemoveAcceptEncoding", func(_ context.Context, r *smithyhttp.Request) { r.Header.Del(acceptEncoding) })
	if err := stack.Finalize.Insert(remove, signing, middleware.Before); err != nil {
		return err
	}
	return stack.Finalize.Insert(editRequest("SetAcceptEncoding", setEncoding), signing, middleware.After)
}

// setEncoding always sets the header, or net/http would ask for gzip and expand the reply by itself.
func setEncoding(ctx context.Context, r *smithyhttp.Request) {
	encoding := "identity"
	if ctx.Value(acceptGzipKey{}) != nil {
		encoding = "gzip"
	}
	r.Header.Set(acceptEncoding, encoding)
}

func editRequest(id string, edit func(context.Context, *smithyhttp.Request)) middleware.FinalizeMiddleware {
	return middleware.FinalizeMiddlewareFunc(id, func(
		ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler,
	) (middleware.FinalizeOutput, middleware.Metadata, error) {
		edit(ctx, in.Request.(*smithyhttp.Request))
		return next.HandleFinalize(ctx, in)
	})
}
