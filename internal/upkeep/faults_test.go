package upkeep_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/uuid"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/upkeep"
	"github.com/penstock/penstock/stage"
)

// vanishing is storage that is gone after the first page of a listing.
type vanishing struct{ stage.Backend }

func (vanishing) List(_ context.Context, _, token string) ([]stage.File, string, error) {
	if token != "" {
		return nil, "", stage.ErrNotFound
	}
	return nil, "more", nil
}

func TestASweepReportsAListingThatBreaksOff(t *testing.T) {
	r := newRig(t)
	r.commit(1)
	l, _ := r.interrupted(nil)
	l.Data = vanishing{l.Data}
	r.Advance(laketest.Day)
	laketest.Is(t, upkeep.Sweep(t.Context(), l), stage.ErrNotFound)
}

func TestASweepReportsAFolderThatItCannotRemove(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("permissions do not bind this user")
	}
	r := newRig(t)
	ofDroppedTable := filepath.Join(r.dir, "data", uuid.NewString())
	r.ok(os.MkdirAll(filepath.Join(ofDroppedTable, "rejects"), 0o700))
	r.ok(os.Chmod(ofDroppedTable, 0o500))
	laketest.Is(t, r.Sweep(t.Context()), fs.ErrPermission)
	r.ok(os.Chmod(ofDroppedTable, 0o700))
	r.ok(r.Sweep(t.Context()))
}
