package process_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

const rivalVariable = "PENSTOCK_TEST_RIVAL_LAKE"

// copyFourTimes holds every COPY short of its commit until meet has returned.
func copyFourTimes(ctx context.Context, db *penstock.DB, meet func() error) error {
	const n = 4
	var planned sync.WaitGroup
	planned.Add(n)
	met := sync.OnceValue(func() error {
		planned.Wait()
		return meet()
	})
	var copies errgroup.Group
	for range n {
		arrive := sync.OnceValue(func() error {
			planned.Done()
			return met()
		})
		copies.Go(func() error {
			result, err := db.Copy(ctx, pipe.Copy{Into: "t", From: "folder", Progress: func(pipe.Progress) { _ = arrive() }})
			if err := errors.Join(err, arrive()); err != nil {
				return err
			}
			return result.Err()
		})
	}
	return copies.Wait()
}

func TestEightCopiesFromTwoProcesses(t *testing.T) {
	ctx := t.Context()
	roomy := penstock.Options{Workers: 2, MemoryLimit: 1 << 30} // so that no COPY waits for one that is held
	if dir := os.Getenv(rivalVariable); dir != "" {
		laketest.Check(t, copyFourTimes(ctx, laketest.Open(t, dir, roomy).DB, func() error {
			return errors.Join(laketest.Err(fmt.Print("!")), laketest.Err(io.ReadAll(os.Stdin)))
		}))
		return
	}
	dir := t.TempDir()
	l := laketest.Open(t, dir, roomy).Define("id INT")
	folder := t.TempDir()
	laketest.Check(t, laketest.Err(l.CreateStage(ctx, "folder", folder)))
	var ids []string
	for id := 100; id < 140; id++ {
		ids = append(ids, strconv.Itoa(id))
		laketest.Check(t, os.WriteFile(filepath.Join(folder, strconv.Itoa(id)), fmt.Appendln(nil, id), 0o600))
	}

	rival := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	rival.Env, rival.Stderr = append(os.Environ(), rivalVariable+"="+dir), os.Stderr
	in, inErr := rival.StdinPipe()
	out, outErr := rival.StdoutPipe()
	laketest.Check(t, errors.Join(inErr, outErr, rival.Start()))
	err := copyFourTimes(ctx, l.DB, func() error { return errors.Join(laketest.Err(out.Read(make([]byte, 1))), in.Close()) })
	said, outErr := io.ReadAll(out)
	if err := errors.Join(err, outErr, rival.Wait()); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	laketest.Equal(t, l.Rows(), strings.Join(ids, " "))
	laketest.Equal(t, len(laketest.Collect(t, l.LoadMetadata(l.T).History(ctx, time.Time{}, time.Time{}))), len(ids))
	laketest.Equal(t, l.Stored(), len(l.Live()))
}
