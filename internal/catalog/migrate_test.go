package catalog

import (
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/internal/test/testenv"
)

func TestMigrations(t *testing.T) {
	c, _ := openTable(t)
	ctx, id, released := t.Context(), c.LakeID(), len(migrations)
	var runs int
	steps := append(slices.Clone(migrations), func(t tx) error {
		runs++
		return t.exec(`CREATE TABLE later (n BIGINT)`)
	})

	broken := errors.New("broken step")
	if err := c.migrate(ctx, append(slices.Clone(steps), func(tx) error { return broken })); !errors.Is(err, broken) {
		t.Fatalf("a failing step gave %v", err)
	}
	if number(t, c, `SELECT format_version FROM lake`) != released || c.read(ctx, func(t tx) error { return t.exec(`SELECT * FROM later`) }) == nil {
		t.Fatal("a failed migration changed the catalog")
	}

	runs = 0
	check(t, c.migrate(ctx, steps))
	check(t, c.migrate(ctx, steps))
	if version := number(t, c, `SELECT format_version FROM lake`); runs != 1 || version != released+1 || c.LakeID() != id {
		t.Errorf("the step ran %d times, to version %d of lake %s, which was %s", runs, version, c.LakeID(), id)
	}
	if err := c.migrate(ctx, migrations); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("an older release got %v", err)
	}
}

// nextRelease returns the migrations of a release that has one more.
func nextRelease(statements string) []migration {
	return append(slices.Clone(migrations), func(t tx) error { return t.exec(statements) })
}

func TestConcurrentMigrationsStopTheOlderRelease(t *testing.T) {
	ctx, open := t.Context(), opener(t)
	older := open()
	var newer errgroup.Group
	for _, c := range []*Catalog{open(), open(), open(), open()} {
		newer.Go(func() error { return c.migrate(ctx, nextRelease(`CREATE TABLE later (n BIGINT)`)) })
	}
	check(t, newer.Wait())

	failures := map[string]error{"a write": older.AddWriter(ctx, "w", time.Now())}
	_, failures["a read"] = older.Referenced(ctx, []string{"a"})
	if testenv.OnPostgres() {
		_, failures["a lease"] = older.Lease(ctx, "job", time.Minute)
	}
	for call, err := range failures {
		if !errors.Is(err, ErrNewerFormat) {
			t.Errorf("%s of the older release got %v", call, err)
		}
	}
}

func TestALostCommitIsSettledAfterAMigration(t *testing.T) {
	ctx, open := t.Context(), opener(t)
	older, newer := open(), open()
	id := NewID()
	check(t, older.writeAs(ctx, id, func(tx) error { return nil }))
	check(t, newer.migrate(ctx, nextRelease(`CREATE TABLE later (n BIGINT)`)))
	check(t, older.resolveCommit(ctx, id, io.EOF))
}

// onPostgres opens one catalog twice. Only there do transactions run beside a migration.
func onPostgres(t *testing.T) (older, newer *Catalog) {
	place := Postgres{testenv.Postgres(t), testenv.Schema(t), time.Minute}
	older, err := place.Open(t.Context())
	check(t, err)
	newer, err = place.Open(t.Context())
	check(t, err)
	return older, newer
}

// awaitBlocked returns once some transaction waits for a lock that t holds.
func awaitBlocked(t tx) error {
	for blocked := false; !blocked; {
		err := t.row(`SELECT EXISTS (SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`).Scan(&blocked)
		if err != nil {
			return err
		}
	}
	return nil
}

// beside runs call during a migration, which commits only once call waits for it.
func beside(t *testing.T, newer *Catalog, steps []migration, call func() error) error {
	var during errgroup.Group
	last := steps[len(steps)-1]
	steps[len(steps)-1] = func(t tx) error {
		if err := last(t); err != nil {
			return err
		}
		during.Go(call)
		return awaitBlocked(t)
	}
	check(t, newer.migrate(t.Context(), steps))
	return during.Wait()
}

func TestTransactionsThatBeginDuringAMigrationFail(t *testing.T) {
	const rebuild = `CREATE TABLE copied AS SELECT * FROM data_files; DROP TABLE data_files; ALTER TABLE copied RENAME TO data_files`
	for name, call := range map[string]func(*Catalog) error{
		"a write": func(c *Catalog) error { return c.AddWriter(t.Context(), "w", time.Now()) },
		"a read": func(c *Catalog) error {
			_, err := c.Referenced(t.Context(), []string{"a"}) // to its snapshot, the rebuilt table is empty
			return err
		},
	} {
		older, newer := onPostgres(t)
		if err := beside(t, newer, nextRelease(rebuild), func() error { return call(older) }); !errors.Is(err, ErrNewerFormat) {
			t.Errorf("%s got %v", name, err)
		}
	}
}

func TestAnOpenDuringAMigrationWaitsForIt(t *testing.T) {
	second, first := onPostgres(t)
	const step = `CREATE TABLE later (n BIGINT)`
	check(t, beside(t, first, nextRelease(step), func() error { return second.migrate(t.Context(), nextRelease(step)) }))
	check(t, second.AddWriter(t.Context(), "w", time.Now()))
}

func TestAMigrationWaitsForAWriteUnderWay(t *testing.T) {
	ctx := t.Context()
	older, newer := onPostgres(t)
	var migrating errgroup.Group
	check(t, older.write(ctx, func(t tx) error {
		migrating.Go(func() error { return newer.migrate(ctx, nextRelease(`CREATE TABLE later AS SELECT * FROM writers`)) })
		if err := awaitBlocked(t); err != nil {
			return err
		}
		return t.exec(`INSERT INTO writers (id, seen_at, revoked) VALUES ('w', 0, FALSE)`)
	}))
	check(t, migrating.Wait())
	if n := number(t, newer, `SELECT COUNT(*) FROM later`); n != 1 {
		t.Errorf("the migration saw %d rows of the write", n)
	}
}
