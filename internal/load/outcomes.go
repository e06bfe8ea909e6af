package load

import (
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/loadmeta"
)

// shortOutcome is a file's outcome in a third of the memory. The usual file loads whole
// and with no warning, so that a few numbers say all that the File does not.
type shortOutcome struct {
	rows, errorLimit, billable int64
	detected                   format.Format
	unusual                    *unusualOutcome // in place of the other fields
}

type unusualOutcome struct {
	loadmeta.Outcome
	fault  error
	recipe []byte
}

func shorten(o *loadmeta.Outcome, fault error, recipe []byte) shortOutcome {
	if o.Status != loadmeta.Loaded || o.ErrorsSeen > 0 || len(o.Warnings) > 0 {
		return shortOutcome{unusual: &unusualOutcome{*o, fault, recipe}}
	}
	return shortOutcome{rows: o.RowsLoaded, errorLimit: o.ErrorLimit, billable: o.BillableBytes, detected: o.Detected}
}

// Outcome returns what became of Files[i].
func (l *Prepared) Outcome(i int) loadmeta.Outcome {
	outcome := l.outcomes[i].expand(&l.Files[i])
	if l.fileCounts != nil {
		outcome.Upserts = l.fileCounts[i]
	}
	return outcome
}

func (o *shortOutcome) expand(file *File) loadmeta.Outcome {
	if o.unusual != nil {
		return o.unusual.Outcome
	}
	return loadmeta.Outcome{
		Path: file.Path, Size: file.Size, Status: loadmeta.Loaded, RowsParsed: o.rows, RowsLoaded: o.rows,
		ErrorLimit: o.errorLimit, BillableBytes: o.billable, Detected: o.detected,
	}
}

// Fault returns why Files[i] was skipped, or nil.
func (l *Prepared) Fault(i int) error {
	if unusual := l.outcomes[i].unusual; unusual != nil {
		return unusual.fault
	}
	return nil
}
