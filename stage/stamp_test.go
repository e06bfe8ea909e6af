package stage

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestStampIsWeakUntilItSettles(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	old, recent, future := now.Add(-time.Minute).UnixNano(), now.Add(-time.Second).UnixNano(), now.Add(time.Hour).UnixNano()
	for _, c := range []struct {
		modified, changed int64
		weak              bool
	}{
		{old, old, false}, {old, recent, true}, {old, future, true}, {recent, old, true}, {future, old, false},
		{old, 0, false}, {recent, 0, true}, {future, 0, true},
	} {
		if got := (stamp{modified: c.modified, changed: c.changed}).weak(now); got != c.weak {
			t.Errorf("%+v: weak = %v", c, got)
		}
	}
}

func TestStampKeepsItsStoredForm(t *testing.T) {
	if got, want := (stamp{10, -1, 255, 4096}).String(), "a-ffffffffffffffff-ff-1000"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestStampTornByAWriteIsInPlace(t *testing.T) {
	l := &local{dir: t.TempDir()}
	if err := os.WriteFile(filepath.Join(l.dir, "file"), []byte("x"), 0o666); err != nil {
		t.Fatal(err)
	}
	torn, err := l.stat(t.Context(), "file")
	if err != nil {
		t.Fatal(err)
	}
	torn.stamp.modified -= int64(time.Second) // as the write before left it
	if file := l.describe(t.Context(), "file", torn.stamp, torn.modified, torn.modified); !file.InPlace {
		t.Errorf("%+v is not InPlace", file)
	}
}
