package upkeep_test

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table"
)

const secret = "078-05-1120"

// withDroppedSecret returns a table of three files that are too large to merge.
// The second one holds the secret, in a column that has been dropped.
func withDroppedSecret(t *testing.T) *rig {
	t.Helper()
	r := newRig(t, table.Options{TargetFileSize: 1})
	r.commit(1)
	r.ok(r.T.AddColumn(t.Context(), table.Column{Name: "ssn", Type: format.Varchar}))
	c, err := r.OpenChannel(t.Context(), r.T, "a")
	r.ok(err)
	r.last++
	r.ok(c.Append(t.Context(), "secret", channel.Structs(struct {
		ID  int
		SSN string
	}{r.last, secret})))
	r.ok(laketest.Err(c.Flush(t.Context())))
	r.ok(r.T.DropColumn(t.Context(), "ssn"))
	r.commit(1)
	laketest.Equal(t, r.filesWithSecret(), 1)
	return r
}

func (r *rig) filesWithSecret() (n int) {
	lake := os.DirFS(r.dir)
	r.ok(fs.WalkDir(lake, "data", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(lake, path)
		if bytes.Contains(content, []byte(secret)) {
			n++
		}
		return err
	}))
	return n
}

// isErased checks that only the second file was rewritten, and that the secret then leaves the disk.
func (r *rig) isErased(before []table.File) {
	r.t.Helper()
	r.has(1, 1, 1)
	after := r.Live()
	laketest.Equal(r.t, after[0] == before[0] && after[2] == before[2], true)
	r.Advance(laketest.Day)
	r.ok(r.Sweep(r.t.Context()))
	laketest.Equal(r.t, r.filesWithSecret(), 0)
}

func TestCompactErasesADroppedColumn(t *testing.T) {
	r := withDroppedSecret(t)
	before := r.Live()
	r.ok(r.T.Compact(t.Context()))
	r.isErased(before)

	rewritten := r.Live()[1]
	r.ok(r.T.Compact(t.Context()))
	laketest.Equal(t, r.Live()[1], rewritten)
}

func TestErasingOutlastsAConflict(t *testing.T) {
	r := withDroppedSecret(t)
	before := r.Live()
	_, interrupted := r.interrupted(func() { r.ok(r.T.RenameColumn(t.Context(), "id", "ID")) })
	r.ok(interrupted.Compact(t.Context()))
	r.isErased(before)
}

func TestRunErasesADroppedColumn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := withDroppedSecret(t)
		before := r.Live()
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { r.ok(r.Run(ctx)) })
		time.Sleep(time.Second) // of the test's own clock
		synctest.Wait()
		stop()
		running.Wait()
		r.isErased(before)
	})
}
