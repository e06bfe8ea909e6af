package azure

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/penstock/penstock/stage/internal/cloud"
)

// unclassed is a status to which cloud.Fault gives no class.
const unclassed = http.StatusBadRequest

// transient is a status that cloud.Fault takes for a passing fault, and not for throttling.
const transient = http.StatusInternalServerError

// fault classifies an error of the SDK. Of a reply it shows only the status and
// the code, since the body can repeat parts of a SAS.
func (s *service) fault(ctx context.Context, err error) error {
	if failed, ok := errors.AsType[tokenError](err); ok {
		return cloud.Fault(ctx, failed.status(), failed)
	}
	reply, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return cloud.Fault(ctx, 0, err)
	}
	status := s.meaning(reply)
	text := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", s.url.Host, reply.StatusCode, reply.ErrorCode))
	if s.anonymous && (status == http.StatusUnauthorized || status == http.StatusForbidden) {
		text += "; the request had no credentials: give a SAS, since tokens go only to Azure's own hosts"
	}
	return cloud.Fault(ctx, status, errors.New(text))
}

// meaning returns the status that a reply amounts to. Azure uses 404, 409 and 412
// for much more than a blob that is missing, there already or changed.
func (s *service) meaning(reply *azcore.ResponseError) int {
	switch reply.ErrorCode {
	case "BlobAlreadyExists":
		return http.StatusConflict
	case "ConditionNotMet":
		return http.StatusPreconditionFailed
	case "ContainerNotFound", "QueueNotFound":
		return unclassed
	case "InvalidAuthenticationInfo", "PublicAccessNotPermitted", "BlobImmutableDueToPolicy", "BlobImmutableDueToLegalHold":
		return http.StatusForbidden
	case "PendingCopyOperation", "BlobBeingRehydrated", "InvalidBlockList": // the last: another writer's commit discarded our blocks
		return transient
	case "ResourceNotFound":
		if s.anonymous { // how a private container hides
			return http.StatusForbidden
		}
	}
	if reply.StatusCode == http.StatusConflict || reply.StatusCode == http.StatusPreconditionFailed {
		return unclassed
	}
	return reply.StatusCode
}

func codeOf(err error) string {
	if reply, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return reply.ErrorCode
	}
	return ""
}

// tokenError is a credential's failure to give a token.
type tokenError struct{ cause error }

func (e tokenError) Error() string {
	return "there is no SAS, and no Azure credential gave a token: " + e.cause.Error()
}

// status is a denial's, unless the authority was out of reach or unwell.
func (e tokenError) status() int {
	if _, ok := errors.AsType[net.Error](e.cause); ok {
		return 0
	}
	if failed, ok := errors.AsType[*azidentity.AuthenticationFailedError](e.cause); ok && failed.RawResponse != nil {
		if status := failed.RawResponse.StatusCode; status == http.StatusTooManyRequests || status >= http.StatusInternalServerError {
			return transient // the credential has had retries of its own
		}
	}
	return http.StatusUnauthorized
}
