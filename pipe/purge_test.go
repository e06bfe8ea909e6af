package pipe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

func TestPurge(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("before", "0")
	l.Load(pipe.Copy{})
	for path, content := range map[string]string{"good": "1", "partial": "2\nx", "failed": "x", "empty": "", "locked": "3"} {
		l.Put(path, content)
	}
	l.Storage.Before = func(op, path string, _ int64) error {
		if op == "delete" && path == "locked" {
			return stage.ErrDenied
		}
		return nil
	}
	result := l.Load(pipe.Copy{Purge: true, OnError: pipe.Continue})
	laketest.Equal(t, staged(t, l), "before failed locked")
	laketest.Equal(t, fmt.Sprint(result.Files[4].Warnings), "[not purged: access denied]")
}

func TestPurgeSparesANewVersion(t *testing.T) {
	for _, weak := range []bool{false, true} {
		l := laketest.OnDisk(t, "id INT")
		l.Storage.Weak = weak
		l.Put("a", "1")
		l.Load(pipe.Copy{Purge: true, Progress: onceRead(func() { l.Put("a", "2") })})
		laketest.Equal(t, staged(t, l), "a")
		l.Load(pipe.Copy{Purge: true})
		laketest.Equal(t, staged(t, l), "")
		laketest.Equal(t, l.Rows(), "1 2")
	}
}

func refuseDeletes(op, _ string, _ int64) error {
	return map[bool]error{true: stage.ErrDenied}[op == "delete"]
}

func TestAFailedPurgeIsKeptUntilItIsMade(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	l.Put("kept", "0")
	l.Load(pipe.Copy{})
	l.Put("stuck", "1")
	l.Storage.Before = refuseDeletes
	laketest.Equal(t, fmt.Sprint(l.Load(pipe.Copy{Purge: true}).Files[1].Warnings), "[not purged: access denied]")

	// The record of its load expires, and even so the file is not taken for new.
	l.Advance(100 * day)
	again := pipe.Copy{Prefix: "stuck", Purge: true, LoadUncertainFiles: true}
	for range 2 {
		outcome := l.Load(again).Files[0]
		laketest.Equal(t, fmt.Sprintln(outcome.Reason, outcome.Warnings), fmt.Sprintln(loadmeta.AlreadyLoaded, "[not purged: access denied]"))
	}
	laketest.Equal(t, fmt.Sprint(l.Load(pipe.Copy{Prefix: "none", Purge: true}).Warnings), `["stuck" is still not purged: access denied]`)

	l.Storage.Before = nil
	l.Load(pipe.Copy{})
	laketest.Equal(t, staged(t, l), "kept stuck")
	l.Load(again)
	laketest.Equal(t, staged(t, l), "kept")
	laketest.Equal(t, l.Rows(), "0 1")
}

func TestTruncateCancelsAPurge(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("stuck", "1")
	l.Storage.Before = refuseDeletes
	l.Load(pipe.Copy{Purge: true})
	l.Storage.Before = nil
	laketest.Check(t, l.T.Truncate(t.Context()))
	l.Load(pipe.Copy{Prefix: "none", Purge: true})
	l.Load(pipe.Copy{})
	laketest.Equal(t, l.Rows(), "1")
}

// Nothing tells whether such a file's writer has finished, as with an append blob.
func TestPurgeSparesAFreshFileThatWasWrittenInPlace(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Storage.InPlace = true
	l.Put("a", "1\n")
	l.Put("empty", "")
	l.Put("upload.filepart", "9")
	result := l.Load(pipe.Copy{Purge: true})
	contains(t, fmt.Sprint(result.Files[0].Warnings), "its writer may not have finished")
	laketest.Equal(t, staged(t, l), "a empty upload.filepart")

	l.Advance(time.Hour)
	l.Put("a", "1\n2\n")
	l.Load(pipe.Copy{Purge: true})
	laketest.Equal(t, staged(t, l), "a upload.filepart")
	l.Advance(time.Hour)
	l.Load(pipe.Copy{Purge: true})
	laketest.Equal(t, staged(t, l), "upload.filepart")
	laketest.Equal(t, l.Rows(), "1 2")
}

func TestALakeInMemoryPurgesNothingDurable(t *testing.T) {
	dir := t.TempDir()
	laketest.Check(t, os.WriteFile(filepath.Join(dir, "a"), []byte("1"), 0o600))
	db, err := penstock.Open(t.Context(), "", &penstock.Options{Backends: []stage.Opener{stage.Mount("disk", stage.Local(dir, nil))}})
	laketest.Check(t, err)
	defer func() { laketest.Check(t, db.Close()) }()
	laketest.Check(t, laketest.Err(db.CreateTable(t.Context(), "t", laketest.Columns("id INT"))))
	for _, from := range []string{"file://" + filepath.ToSlash(dir), "disk://"} {
		_, err := db.Copy(t.Context(), pipe.Copy{Into: "t", From: from, Purge: true})
		laketest.Says(t, err, "the lake is in memory")
		result, err := db.Copy(t.Context(), pipe.Copy{Into: "t", From: from})
		laketest.Check(t, err)
		laketest.Equal(t, brief(result), "a=LOADED")
	}
}
