package pipe_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

var reasons = map[loadmeta.Reason]string{
	loadmeta.AlreadyLoaded: "before", loadmeta.SameContent: "same", loadmeta.Uncertain: "uncertain",
	loadmeta.OverSizeLimit: "limit", loadmeta.Vanished: "vanished", loadmeta.Changed: "changed", loadmeta.NameTaken: "taken",
	loadmeta.BeingWritten: "open", loadmeta.Unfinished: "unfinished", loadmeta.JobFile: "job", loadmeta.SameFile: "link",
	loadmeta.UnusableLink: "unusable",
}

// brief gives each file as "path=STATUS", or as "path=reason" if it was skipped.
func brief(r *pipe.Result) string {
	var files []string
	for _, o := range r.Files {
		if o.Status == loadmeta.Skipped {
			files = append(files, o.Path+"="+reasons[o.Reason])
		} else {
			files = append(files, o.Path+"="+string(o.Status))
		}
	}
	return strings.Join(files, " ")
}

func rowError(t *testing.T, err error) *format.RowError {
	t.Helper()
	e, ok := errors.AsType[*format.RowError](err)
	if !ok {
		t.Fatalf("got %v, want a RowError", err)
	}
	return e
}

func history(t *testing.T, l *laketest.Lake) []*loadmeta.Entry {
	t.Helper()
	return laketest.Collect(t, l.LoadMetadata(l.T).History(t.Context(), time.Time{}, time.Time{}))
}

// wide returns n rows of an id and a kilobyte of text.
func wide(id, n int) string {
	return strings.Repeat(fmt.Sprintf("%d,%s\n", id, strings.Repeat("x", 1024)), n)
}

// onceRead runs f when the first file has been read, and so before the commit.
func onceRead(f func()) func(pipe.Progress) {
	f = sync.OnceFunc(f)
	return func(p pipe.Progress) {
		if p.FilesDone > 0 {
			f()
		}
	}
}
