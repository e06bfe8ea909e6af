package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/internal/cloud"
)

// refused is a status to which cloud.Fault gives no class.
const refused = http.StatusBadRequest

const whyWithheld = "the process's own AWS credentials are not sent to an ENDPOINT; give it CREDENTIALS, or name it in s3.Opener.Endpoint"

// errWithheld refuses a call of STS, which cannot be made without credentials.
var errWithheld = fmt.Errorf("%w: %s", stage.ErrDenied, whyWithheld)

// explainDenial says why a request that was denied had no credentials.
func (a *account) explainDenial(err error) error {
	if a.withholdsCredentials() && errors.Is(err, stage.ErrDenied) {
		return fmt.Errorf("%w; the request had no credentials: %s", err, whyWithheld)
	}
	return err
}

// objectFault classifies an error of S3.
func objectFault(ctx context.Context, err error) error {
	status := statusOf(err)
	switch codeOf(err) {
	case "NoSuchBucket":
		status, err = refused, fmt.Errorf("the bucket does not exist: %w", err)
	case "NoSuchUpload":
		status = refused
	case "InvalidObjectState":
		status, err = refused, fmt.Errorf("the file is archived, and must be restored before it can be read: %w", err)
	case "KeyTooLongError":
		return fmt.Errorf("%w: it is too long for S3", stage.ErrInvalidPath)
	}
	return fault(ctx, status, err)
}

// serviceFault classifies an error of SQS or STS, which is never about a file.
func serviceFault(ctx context.Context, err error) error {
	status := statusOf(err)
	if status == http.StatusNotFound || status == http.StatusPreconditionFailed {
		status = refused
	}
	return fault(ctx, status, err)
}

func fault(ctx context.Context, status int, err error) error {
	switch code := codeOf(err); code {
	case "SignatureDoesNotMatch", "InvalidSignatureException", "IncompleteSignature":
		// The service's own text can quote the request, with its session token.
		status, err = http.StatusForbidden, fmt.Errorf("%s: check the secret key, and this machine's clock", code)
	}
	return cloud.Fault(ctx, status, err)
}

// statusOf returns the status that an error amounts to. AWS answers 400 to much
// that is throttling or denial.
func statusOf(err error) int {
	code := codeOf(err)
	if _, throttled := retry.DefaultThrottleErrorCodes[code]; throttled {
		return http.StatusTooManyRequests
	}
	switch code {
	case "KMS.ThrottlingException", "KmsThrottled":
		return http.StatusTooManyRequests
	case "RequestTimeout", "ConditionalRequestConflict", "OperationAborted":
		return http.StatusRequestTimeout
	case "ExpiredToken", "ExpiredTokenException", "TokenRefreshRequired", "InvalidToken", "InvalidClientTokenId", "InvalidSecurity",
		"UnrecognizedClientException", "AccessDenied", "AccessDeniedException", "KmsAccessDenied", "KMS.AccessDeniedException":
		return http.StatusForbidden
	}
	switch reply := replyOf(err); {
	case reply == nil: // the SDK would not send it
		return refused
	case reply.StatusCode == http.StatusConflict: // S3 has 412 for a key that is taken
		return refused
	case reply.StatusCode < http.StatusMultipleChoices: // no answer, or one that broke off
		return 0
	default:
		return reply.StatusCode
	}
}

// isTransient adds to what the SDK retries by itself.
func isTransient(err error) aws.Ternary {
	if status := statusOf(err); status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return aws.TrueTernary
	}
	return aws.UnknownTernary
}

func codeOf(err error) string {
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		return e.ErrorCode()
	}
	return ""
}

func replyOf(err error) *smithyhttp.Response {
	if e, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return e.Response
	}
	return nil
}

// callError is a classified error that keeps its status, for the few calls that act on one.
type callError struct {
	error
	status int
}

func (e *callError) Unwrap() error { return e.error }

func hasStatus(err error, status int) bool {
	e, ok := errors.AsType[*callError](err)
	return ok && e.status == status
}
