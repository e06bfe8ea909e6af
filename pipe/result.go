package pipe

import (
	"fmt"
	"slices"

	"github.com/penstock/penstock/loadmeta"
)

// Result is what a COPY did.
type Result struct {
	// LoadID finds the rejected rows in the table's load metadata. It is empty
	// if no file was read.
	LoadID string
	// Files has every file that was selected, skipped ones too, in order.
	Files []loadmeta.Outcome
	// RowsLoaded and ErrorsSeen are totals, whatever ReturnFailedOnly leaves out.
	RowsLoaded, ErrorsSeen int64
	// RowsDeleted counts those that DeleteWhere removed.
	RowsDeleted int64
	// Warnings are about the COPY as a whole. Each file has its own.
	Warnings []string
}

// Err returns an error if a row was rejected, a file failed, or a file was still
// being written, or changed or vanished under the COPY. What did load stays
// loaded. The error wraps the first [format.RowError], if there is one.
func (r *Result) Err() error {
	troubled := slices.DeleteFunc(slices.Clone(r.Files), func(o loadmeta.Outcome) bool { return !hasFailed(o) })
	if len(troubled) == 0 {
		return nil
	}
	summary := fmt.Sprintf("%s did not load in full, with %s", count(len(troubled), "file"), count(r.ErrorsSeen, "error"))
	for _, o := range troubled {
		if o.FirstError != nil {
			return fmt.Errorf("%s; the first: %w", summary, o.FirstError)
		}
	}
	if first := troubled[0]; first.Reason != "" {
		return fmt.Errorf("%s; %q was skipped: %s", summary, first.Path, first.Reason)
	}
	return fmt.Errorf("%s; %q was discarded by OnError", summary, troubled[0].Path)
}

func hasFailed(o loadmeta.Outcome) bool {
	switch o.Reason {
	case loadmeta.Changed, loadmeta.Vanished, loadmeta.BeingWritten:
		return true
	default:
		return o.Status == loadmeta.Failed || o.Status == loadmeta.PartiallyLoaded
	}
}

func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
