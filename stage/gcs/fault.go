package gcs

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"cloud.google.com/go/storage"
	"google.golang.org/api/googleapi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/internal/cloud"
)

// unclassed is a status that cloud.Fault takes for a plain refusal.
const unclassed = http.StatusBadRequest

// transient is a status that cloud.Fault takes for a passing fault, and not for throttling.
const transient = http.StatusInternalServerError

// fault classifies an error of either SDK.
func fault(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if unsent, ok := errors.AsType[*identityError](err); ok {
		return cloud.Fault(ctx, unsent.status, unsent)
	}
	return cloud.Fault(ctx, statusOf(err), err)
}

func isTransient(err error) bool {
	return errors.Is(fault(context.Background(), err), stage.ErrTransient)
}

func statusOf(err error) int {
	if reply, ok := errors.AsType[*googleapi.Error](err); ok {
		// Only its text tells a missing bucket from a missing file.
		if reply.Code == http.StatusNotFound && strings.Contains(reply.Message+reply.Body, "The specified bucket does not exist") {
			return unclassed
		}
		return reply.Code
	}
	if errors.Is(err, storage.ErrObjectNotExist) || errors.Is(err, storage.ErrBucketNotExist) {
		return http.StatusNotFound
	}
	switch status.Code(err) {
	case codes.Unauthenticated:
		return http.StatusUnauthorized
	case codes.PermissionDenied:
		return http.StatusForbidden
	case codes.ResourceExhausted:
		return http.StatusTooManyRequests
	case codes.Unavailable, codes.Internal, codes.Aborted: // Unavailable is also a refused connection
		return transient
	case codes.Unknown, codes.DeadlineExceeded, codes.Canceled: // Unknown is also any error that is not gRPC's
		return 0
	default: // NotFound too, since a subscription is no file
		return unclassed
	}
}
