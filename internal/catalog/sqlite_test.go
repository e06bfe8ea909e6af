//go:build linux || darwin

package catalog

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const checkpointerVariable = "PENSTOCK_TEST_CHECKPOINTED_CATALOG"

// A program that reads the log's index drops the lock by which a reader holds checkpoints back.
func TestAReadThatLostItsLockSeesOneSnapshot(t *testing.T) {
	ctx := t.Context()
	if path := os.Getenv(checkpointerVariable); path != "" {
		c, err := OpenFile(ctx, path)
		check(t, err)
		check(t, c.write(ctx, func(t tx) error { return t.exec(`UPDATE a SET n = n + 1; UPDATE b SET n = n + 1`) }))
		_, err = c.db.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`)
		check(t, err)
		check(t, c.Close())
		return
	}
	path := filepath.Join(t.TempDir(), "catalog.db")
	c, err := OpenFile(ctx, path)
	check(t, err)
	check(t, c.write(ctx, func(t tx) error { return t.exec(`CREATE TABLE a AS SELECT 0 n; CREATE TABLE b AS SELECT 0 n`) }))
	check(t, c.Close()) // so that no page is cached
	c, err = OpenFile(ctx, path)
	check(t, err)
	defer func() { check(t, c.Close()) }()

	var a, b, tries int
	check(t, c.read(ctx, func(reader tx) error {
		check(t, reader.row(`SELECT n FROM a`).Scan(&a))
		tries++
		if tries == 1 {
			_, err := os.ReadFile(path + "-shm")
			check(t, err)
			other := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
			other.Env = append(os.Environ(), checkpointerVariable+"="+path)
			if said, err := other.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, said)
			}
		}
		return reader.row(`SELECT n FROM b`).Scan(&b)
	}))
	if a != b {
		t.Errorf("one read saw %d commits in one table, and %d in the other", a, b)
	}
}
