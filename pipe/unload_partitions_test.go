package pipe_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

const (
	interleavedRows       = 10_000
	interleavedPartitions = 200
	// spillingLimit lets a sort hold two thirds of the interleaved rows.
	spillingLimit = 64 << 20
)

var byRemainder = fmt.Sprintf("id %% %d", interleavedPartitions)

func paddedRow(id int) string { return fmt.Sprintf("%d,%s\n", id, strings.Repeat("x", 3000)) }

// interleaved returns a lake in dir whose table has ascending ids, and whose stage "in" is empty.
func interleaved(t *testing.T, dir string, options penstock.Options) *laketest.Lake {
	t.Helper()
	var rows strings.Builder
	for id := range interleavedRows {
		rows.WriteString(paddedRow(id))
	}
	l := laketest.Open(t, dir, penstock.Options{}).Define("id INT, s VARCHAR")
	l.Put("rows.csv", rows.String())
	l.Load(pipe.Copy{Purge: true})
	l.Reopen(options)
	return l
}

func expectNoCharge(t *testing.T, l *laketest.Lake) {
	t.Helper()
	charged, _ := l.Charged()
	laketest.Equal(t, charged, 0)
}

func TestInterleavedRowsGiveAFileForEachPartition(t *testing.T) {
	l := interleaved(t, t.TempDir(), penstock.Options{MemoryLimit: spillingLimit})
	for _, f := range []format.Format{plainCSV, format.Parquet{}} {
		result := unload(t, l, pipe.Unload{Format: f, PartitionBy: byRemainder})
		laketest.Equal(t, len(result.Files), interleavedPartitions)
		laketest.Equal(t, result.Rows, interleavedRows)
	}
	if now, peak := l.Charged(); now != 0 || peak > spillingLimit {
		t.Errorf("%d bytes are still charged, and the peak was %d", now, peak)
	}
}

func TestAPartitionKeepsItsOrderAcrossFiles(t *testing.T) {
	const maxFileSize = 60_000
	l := interleaved(t, t.TempDir(), penstock.Options{MemoryLimit: spillingLimit})
	result := unload(t, l, pipe.Unload{Format: plainCSV, PartitionBy: byRemainder, MaxFileSize: maxFileSize})
	laketest.Equal(t, len(result.Files), 3*interleavedPartitions)

	written := map[string]string{} // by folder
	for _, file := range result.Files {
		laketest.Equal(t, file.Size <= maxFileSize, true)
		written[path.Dir(file.Path)] += stagedText(t, l, file.Path)
	}
	for remainder := range interleavedPartitions {
		var want strings.Builder
		for id := remainder; id < interleavedRows; id += interleavedPartitions {
			want.WriteString(paddedRow(id))
		}
		if written[fmt.Sprint(remainder)] != want.String() {
			t.Fatalf("the partition %d has other rows, or another order", remainder)
		}
	}
}

func TestValuesOfOneFolderShareItsFile(t *testing.T) {
	l := filled(t, "id INT, s VARCHAR", "1,a/b\n2,\n3,/a//b\n4,__NULL__\n5,\"\"\n6,a/b\n")
	var files []string
	for _, file := range unload(t, l, pipe.Unload{Format: plainCSV, PartitionBy: "s"}).Files {
		files = append(files, fmt.Sprint(path.Dir(file.Path), ":", file.Rows))
	}
	laketest.Equal(t, strings.Join(files, " "), "__NULL__:2 a/b:3 .:1")
}

// watchedCreates calls before with the number of each file that is to be created, and fails with its error.
type watchedCreates struct {
	stage.Backend
	count  atomic.Int32
	before func(number int32) error
}

func (w *watchedCreates) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	if err := w.before(w.count.Add(1)); err != nil {
		return nil, err
	}
	return w.Backend.Create(ctx, path, mode)
}

func TestAnEndedPartitionedUnloadStopsAndLeavesNothing(t *testing.T) {
	const lastFile = 50
	broken := errors.New("the storage broke")
	l := interleaved(t, t.TempDir(), penstock.Options{MemoryLimit: spillingLimit})
	storage := l.Storage.Backend
	for _, f := range []format.Format{plainCSV, format.Parquet{}} {
		for _, cause := range []error{context.Canceled, broken} {
			ctx, cancel := context.WithCancel(t.Context())
			creates := &watchedCreates{Backend: storage, before: func(number int32) error {
				if number < lastFile {
					return nil
				}
				if errors.Is(cause, broken) {
					return broken
				}
				cancel()
				return nil
			}}
			l.Storage.Backend = creates
			_, err := l.Unload(ctx, pipe.Unload{From: "t", Into: "in", Format: f, PartitionBy: byRemainder})
			cancel()
			laketest.Is(t, err, cause)
			laketest.Equal(t, creates.count.Load(), lastFile)
			laketest.Equal(t, stagedPaths(t, l.In), "")
			expectNoCharge(t, l)
		}
	}

	// A fault in the last row comes once the others have been spilled.
	_, err := tryUnload(t, l, pipe.Unload{PartitionBy: fmt.Sprintf("1 / (id - %d)", interleavedRows-1)})
	laketest.Says(t, err, "division by zero")
	laketest.Equal(t, stagedPaths(t, l.In), "")
	expectNoCharge(t, l)
}

func TestAPartitionedUnloadThatCannotSpillSaysSo(t *testing.T) {
	source := interleaved(t, t.TempDir(), penstock.Options{})
	scan, err := source.T.Scan(t.Context())
	laketest.Check(t, err)
	defer scan.Release()
	l := laketest.Open(t, "", penstock.Options{MemoryLimit: spillingLimit}).Define("unused INT")
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing) // on Windows

	_, err = tryUnload(t, l, pipe.Unload{Rows: scan, PartitionBy: byRemainder})
	laketest.Says(t, err, "cannot spill to disk")
	laketest.Is(t, err, os.ErrNotExist)
	laketest.Equal(t, stagedPaths(t, l.In), "")
	expectNoCharge(t, l)
}

func TestAFailedUnloadRemovesSeveralFilesAtOnce(t *testing.T) {
	laketest.SQLiteOnly(t)
	synctest.Test(t, func(t *testing.T) {
		l := filled(t, "s VARCHAR", "a\nb\nc\nd\n")
		var deleting atomic.Int32
		resume := make(chan struct{})
		l.Storage.Before = func(op, _ string, _ int64) error {
			if op == "delete" {
				deleting.Add(1)
				<-resume
			}
			return nil
		}
		ended := make(chan error)
		go func() {
			ended <- laketest.Err(tryUnload(t, l, pipe.Unload{Format: format.CSV{NullIf: []string{"d"}}, PartitionBy: "s"}))
		}()
		synctest.Wait()
		atOnce := deleting.Load()
		close(resume)
		laketest.Says(t, <-ended, `in the partition "d/": row 1`)
		laketest.Equal(t, atOnce, 3)
		laketest.Equal(t, stagedPaths(t, l.In), "")
	})
}

func TestAnUnloadDoesNotWaitBehindAnOpenResult(t *testing.T) {
	laketest.SQLiteOnly(t)
	synctest.Test(t, func(t *testing.T) {
		l := interleaved(t, t.TempDir(), penstock.Options{MemoryLimit: spillingLimit})
		open, err := l.Exec(t.Context(), "SELECT * FROM t WHERE id < 6000 ORDER BY id DESC")
		laketest.Check(t, err)
		defer open.Release()
		laketest.Equal(t, open.Next(), true)
		held, _ := l.Charged()
		laketest.Equal(t, held > spillingLimit/8, true)

		// The bubble's time passes only if everything in it waits.
		start := time.Now()
		unload(t, l, pipe.Unload{Format: format.Parquet{}, PartitionBy: byRemainder})
		laketest.Equal(t, time.Since(start), 0)
	})
}
