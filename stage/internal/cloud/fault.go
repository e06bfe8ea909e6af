package cloud

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/penstock/penstock/stage"
)

// Fault classifies an SDK's error by the HTTP status that it came with, or that
// it amounts to. Zero means that no answer came. Only the error's text is kept,
// cut short and without the queries of URLs, where signatures are. It returns
// nil for nil.
func Fault(ctx context.Context, status int, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	const mostShown = 600
	text := strings.Join(strings.Fields(query.ReplaceAllString(err.Error(), "")), " ")
	text = strings.ToValidUTF8(text[:min(len(text), mostShown)], "")
	if class := classOf(status); class != nil {
		return fmt.Errorf("%w: %s", class, text)
	}
	return fmt.Errorf("the service refused the request: %s", text)
}

var query = regexp.MustCompile(`\?[^\s"]+`)

func classOf(status int) error {
	switch status {
	case http.StatusNotFound:
		return stage.ErrNotFound
	case http.StatusUnauthorized, http.StatusForbidden:
		return stage.ErrDenied
	case http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable:
		return stage.ErrChanged
	case http.StatusConflict:
		return stage.ErrExists
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return ErrThrottled
	case 0, http.StatusRequestTimeout:
		return stage.ErrTransient
	}
	if status >= http.StatusInternalServerError && status != http.StatusNotImplemented {
		return stage.ErrTransient
	}
	return nil
}
