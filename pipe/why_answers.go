package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (q *inquiry) explainQueued(ctx context.Context, entry *catalog.QueueEntry) (Explanation, error) {
	status, err := q.handle.Status(ctx)
	if err != nil {
		return Explanation{}, err
	}
	cause := describeWait(entry, &status, q.pipe.lake.Now())
	if status.Unattended {
		cause += " No process is running the pipe: start the service, or drain the pipe."
	}
	return q.answer(VerdictQueued, "the file has waited since %s.%s", formatTime(entry.QueuedAt), cause), nil
}

// describeWait returns a sentence with a space before it, or nothing.
func describeWait(entry *catalog.QueueEntry, status *Status, now time.Time) string {
	switch {
	case status.State == Paused:
		return " The pipe is paused: resume it."
	case status.Error != "":
		return fmt.Sprintf(" The pipe is %s, and goes on by itself once this is fixed: %s.", status.State, status.Error)
	case entry.Attempts > 0:
		return fmt.Sprintf(" It could not be read in %s, and will be tried again. The pipe's latest fault: %s.",
			plural(entry.Attempts, "attempt"), status.Fault)
	case entry.NotBefore.After(now):
		return fmt.Sprintf(" It may still be being written, and is looked at again at %s.", formatTime(entry.NotBefore))
	case status.State != Running:
		return fmt.Sprintf(" The pipe is %s, and keeps trying: %s.", status.State, cmp.Or(status.Fault, status.EventError))
	case status.WaitingForMemory:
		return " The pipe is waiting for room in its MemoryLimit."
	case status.Unattended:
		return ""
	default:
		return fmt.Sprintf(" It loads in its turn; the queue has %s.", plural(status.Pending, "file"))
	}
}

// explainRecorded explains a file that has an outcome, and adds what has happened to the file since.
func (q *inquiry) explainRecorded(o outlook) Explanation {
	e := q.describeEntry()
	switch {
	case errors.Is(o.unseen, stage.ErrNotFound):
		e.Message += " The file is no longer in the stage."
	case o.unseen != nil:
		e.Message += fmt.Sprintf(" Whether it has changed since could not be checked: %v.", o.unseen)
	case o.loads && q.pipe.accepts(q.path) && q.isRemembered():
		return q.answer(VerdictNeverAnnounced, "the file has changed, and the pipe has not heard of this version. %s Of the earlier version: %s",
			q.adviseOnAnnouncing(), e.Message)
	case o.notice != "":
		e.Message += fmt.Sprintf(" When the pipe next hears of the file, it will report: %s.", o.notice)
	}
	return e
}

// isRemembered reports whether the entry would keep the same bytes from loading again.
func (q *inquiry) isRemembered() bool {
	isSummary := q.entry.LoadID == ""
	return isSummary || !q.entry.Time.Before(q.pipe.rules().Expiry)
}

func (q *inquiry) describeEntry() Explanation {
	entry := q.entry
	at := formatTime(entry.Time)
	loader := "the pipe"
	if entry.Pipe == "" {
		loader = "a bulk COPY"
	}
	loaded := plural(entry.RowsLoaded, "row") + " of the file"
	if entry.LoadID == "" {
		loaded = "the file" // a summary need not have the count
	}
	switch {
	case entry.Status == loadmeta.Loaded:
		return q.answer(VerdictLoaded, "%s loaded %s at %s.", loader, loaded, at)
	case entry.Status == loadmeta.PartiallyLoaded:
		return q.answer(VerdictPartiallyLoaded, "%s loaded %s at %s, and rejected %s%s. Fix the cause, and replay the rejects.",
			loader, loaded, at, plural(entry.RowsRejected, "row"), describeFirstError(entry))
	case entry.Status == loadmeta.Failed:
		return q.answer(VerdictFailed, "no row of the file loaded at %s%s. Fix the file or the table, and retry the file.", at, describeFirstError(entry))
	case entry.Reason == loadmeta.NameTaken && q.previous != nil:
		return q.answer(VerdictSkipped, "at %s, %s.", at, nameTakenMessage(q.previous, entry.Size))
	case entry.Reason == loadmeta.JobFile:
		return q.explainHidden(entry.Reason)
	default:
		return q.answer(VerdictSkipped, "the pipe skipped the file at %s, since %s.", at, entry.Reason)
	}
}

func describeFirstError(entry *loadmeta.Entry) string {
	if entry.FirstError == nil {
		return ""
	}
	return "; the first error: " + entry.FirstError.Error()
}

// explainUnrecorded explains a file that the pipe would take, and that has no outcome.
func (q *inquiry) explainUnrecorded(o outlook, isLookedFor bool) Explanation {
	s := q.pipe
	isMissing := errors.Is(o.unseen, stage.ErrNotFound) || errors.Is(o.unseen, stage.ErrInvalidPath)
	switch {
	case isLookedFor && o.unseen == nil:
		return q.answer(VerdictQueued, "the file was missing at first. It is there now, and loads when the pipe next looks for it.")
	case isLookedFor:
		return q.answer(VerdictNotInStage, "the file was asked for by name and was missing. The pipe goes on looking for it.")
	case o.unseen != nil && q.absence != nil:
		return q.answer(VerdictNotInStage, "the file was announced, and was missing when the pipe looked at %s.", formatTime(q.absence.Time))
	case isMissing:
		return q.answer(VerdictNotInStage, "the stage %q has no such file, and the pipe has no record of one. Check the path, and whatever sends the file.", s.copy.From)
	case o.unseen != nil:
		return q.answer(VerdictNeverAnnounced, "the file is neither queued nor in the history. Whether the stage has it could not be checked: %v.", o.unseen)
	case o.outcome != nil:
		return q.explainRefused(o.outcome)
	case !o.loads && o.known.Digest != "":
		return q.answer(VerdictSkipped, "the pipe has dealt with this version of the file, and the outcome has expired from its history.")
	case o.file.Modified.Before(s.rules().Expiry) && s.state.Created.Before(s.rules().Expiry) && !s.listsStage():
		return q.answer(VerdictNeverAnnounced, "the file is older than the pipe's history, so it may have loaded and been forgotten. "+
			"Check the table, and only then give its path to InsertFiles.")
	case !o.loads, !s.listsStage() && o.file.Modified.Before(s.state.Created):
		return q.answer(VerdictNeverAnnounced, "the file was in the stage before the pipe, which loads such files only on request. "+
			"Refresh the pipe, with ModifiedAfter if the file is over 7 days old.")
	default:
		return q.answer(VerdictNeverAnnounced, "the file is in the stage, and the pipe has not heard of it. %s", q.adviseOnAnnouncing())
	}
}

// explainRefused explains a file that has no outcome yet, and would get one other than a load.
func (q *inquiry) explainRefused(outcome *loadmeta.Entry) Explanation {
	switch {
	case outcome.Reason == loadmeta.JobFile:
		return q.explainHidden(outcome.Reason)
	case outcome.Reason == loadmeta.AlreadyLoaded:
		return q.answer(VerdictLoaded, "the file was loaded through another path that leads to it.")
	case outcome.FirstError != nil:
		return q.answer(VerdictNeverAnnounced, "the pipe has not heard of the file, and would fail it: %v.", outcome.FirstError)
	default:
		return q.answer(VerdictNeverAnnounced, "the pipe has not heard of the file, and would skip it, since %s.", outcome.Reason)
	}
}

func (q *inquiry) adviseOnAnnouncing() string {
	s := q.pipe
	collecting := s.state.Faults[catalog.Collecting]
	switch {
	case collecting.Active:
		return fmt.Sprintf("The pipe is failing to look for files: %s.", collecting.Message)
	case s.catchesUp():
		return "The pipe finds it at its next listing, if a process runs or drains the pipe."
	case s.options.AutoIngest:
		return "No event has come for it: check the event source, and refresh the pipe."
	default:
		return "The pipe has no AutoIngest: refresh it, or give the path to InsertFiles."
	}
}
