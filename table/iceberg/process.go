package iceberg

import (
	"errors"
	"fmt"
	"os"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
)

// processError is a failure that comes from how this process was set up, or from its
// release. Other processes may well publish the table, so the lake does not store it.
type processError struct{ error }

func (e processError) Unwrap() error { return e.error }

func (p publisher) Check(l *lake.Lake, stored catalog.Publication) error {
	if err := p.checkOptions(l); err != nil {
		return err
	}
	j := newJob(Publisher(p), l, stored.TableID)
	if err := j.use(stored); err != nil {
		return err
	}
	return j.checkProcess()
}

func (p publisher) checkOptions(l *lake.Lake) error {
	switch {
	case p.Interval < 0 || p.Retention < 0 || p.MaxSnapshots < 0:
		return errors.New("the publisher's Interval, Retention or MaxSnapshots is below zero")
	case l.Locate("") == "":
		return errors.New("the lake is in memory, where no other engine can read it")
	default:
		return nil
	}
}

// checkProcess refuses a job that could take down what other processes publish, but not
// put it back. It also chooses the path that the job publishes.
func (j *job) checkProcess() error {
	if _, err := j.targetAt(j.state.Address); err != nil {
		return err
	}
	at, wanted := addressOf(j.stored.Table)
	if !wanted {
		return nil
	}
	if _, err := j.targetAt(at); err != nil {
		return err
	}
	j.folder = newFolder(j.lake, j.stored.TableID)
	theirs, ours := j.state.Location, j.folder.location
	switch {
	case theirs == "" || theirs == ours || j.force:
		return nil
	case isSameFolder(theirs, ours):
		j.folder.location = theirs
		return nil
	default:
		// A move looks the same as a copy of the lake, or as a container's own mount of it.
		return processError{fmt.Errorf("it is published at %s, and this process finds it at %s; "+
			"if the lake has moved, call Republish or run ALTER ICEBERG TABLE ... REFRESH", theirs, ours)}
	}
}

// isSameFolder is false for URLs, and for a path that this process cannot reach.
func isSameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// isAnotherFolder reports whether theirs is a folder that exists apart from ours, as it does not after a move.
func isAnotherFolder(theirs, ours string) bool {
	_, err := os.Stat(theirs)
	return err == nil && !isSameFolder(theirs, ours)
}
