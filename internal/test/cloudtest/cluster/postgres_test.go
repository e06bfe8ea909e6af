package cluster

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/pipe"
)

// tracer is called before each statement is sent.
type tracer func(statement string)

func (before tracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	before(data.SQL)
	return ctx
}

func (tracer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func traced(url string, before tracer) (*sql.DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.Tracer = before
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	return db, nil
}

// site is a lake in a schema and a folder of its own, with the table "t".
type site struct {
	*laketest.Lake
	t       *testing.T
	options penstock.Options
}

func newSite(t *testing.T, lease time.Duration) *site {
	options := penstock.Options{Catalog: testenv.Postgres(t), CatalogSchema: testenv.Schema(t), Lease: lease}
	return &site{laketest.Open(t, t.TempDir(), options).Define("id INT"), t, options}
}

func (s *site) peer(catalog *sql.DB) *laketest.Lake {
	options := s.options
	options.Catalog = catalog
	return s.Peer(options)
}

// stall runs work in a peer, and returns once that is about to send a statement
// with some text. It goes on when finish is called.
func (s *site) stall(text string, work func(*laketest.Lake) error) (finish func() error) {
	var armed atomic.Bool
	reached, resume, result := make(chan error, 1), make(chan struct{}), make(chan error, 1)
	catalog, err := traced(testenv.PostgresURL(s.t), func(statement string) {
		if strings.Contains(statement, text) && armed.CompareAndSwap(true, false) {
			reached <- nil
			select {
			case <-resume:
			case <-s.t.Context().Done():
			}
		}
	})
	laketest.Check(s.t, err)
	s.t.Cleanup(func() { _ = catalog.Close() })
	peer := s.peer(catalog)
	armed.Store(true)
	go func() { result <- work(peer) }()
	select {
	case <-reached:
	case err := <-result:
		s.t.Fatalf("the work ended (%v) with no %s", err, text)
	}
	return func() error {
		close(resume)
		return <-result
	}
}

func copyInto(ctx context.Context, l *laketest.Lake, table string) error {
	return laketest.Err(l.Copy(ctx, pipe.Copy{Into: table, From: "in"}))
}

func TestBadOptions(t *testing.T) {
	catalog, schema, dir := testenv.Postgres(t), testenv.Schema(t), t.TempDir()
	open := func(dir string, options penstock.Options) error {
		options.Catalog = catalog
		return laketest.Err(penstock.Open(t.Context(), dir, &options))
	}
	laketest.Says(t, open("", penstock.Options{CatalogSchema: schema}), "needs a folder or a Storage")
	laketest.Says(t, open(dir, penstock.Options{CatalogSchema: schema, Storage: t.TempDir()}), "leave it empty")
	laketest.Says(t, open(dir, penstock.Options{CatalogSchema: strings.Repeat("x", 64)}), "63 bytes")
	laketest.Says(t, open(dir, penstock.Options{CatalogSchema: schema, Lease: time.Millisecond}), "Lease")

	laketest.Check(t, laketest.Err(catalog.Exec(fmt.Sprintf(`CREATE SCHEMA %q; CREATE TABLE %[1]q.loads (n INT)`, schema))))
	laketest.Says(t, open(dir, penstock.Options{CatalogSchema: schema}), `"loads" already exists`)
}

func TestConcurrentFirstStarts(t *testing.T) {
	schema, dir := testenv.Schema(t)+`"; --'`, t.TempDir()
	catalog := testenv.Postgres(t)
	t.Cleanup(func() {
		laketest.Check(t, laketest.Err(catalog.Exec(`DROP SCHEMA `+pgx.Identifier{schema}.Sanitize()+` CASCADE`)))
	})
	var starts errgroup.Group
	for range 8 {
		starts.Go(func() error {
			db, err := penstock.Open(t.Context(), dir, &penstock.Options{Catalog: catalog, CatalogSchema: schema})
			if err != nil {
				return err
			}
			_, err = db.Exec(t.Context(), `CREATE SCHEMA IF NOT EXISTS s; CREATE TABLE IF NOT EXISTS t (id INT); CREATE STAGE IF NOT EXISTS landing;
				CREATE PIPE IF NOT EXISTS p AS COPY INTO t FROM @landing; INSERT INTO t VALUES (1)`)
			return errors.Join(err, db.Close())
		})
	}
	laketest.Check(t, starts.Wait())
	rows, err := laketest.Open(t, dir, penstock.Options{Catalog: catalog, CatalogSchema: schema}).Exec(t.Context(), `SELECT COUNT(*) FROM s.t`)
	laketest.Check(t, err)
	laketest.Equal(t, laketest.Drain(t, rows), "8")

	var path string
	laketest.Check(t, catalog.QueryRow(`SHOW search_path`).Scan(&path))
	laketest.Equal(t, path, `"$user", public`)
}

func TestWritersToOtherTablesDoNotWait(t *testing.T) {
	s, ctx := newSite(t, time.Hour), t.Context()
	s.Put("a", "1")
	var stalled *laketest.Lake
	finish := s.stall("INSERT INTO file_loads", func(l *laketest.Lake) error {
		stalled = l
		return copyInto(ctx, l, "t")
	})
	for i, l := range []*laketest.Lake{s.Lake, stalled} {
		other, err := l.CreateTable(ctx, fmt.Sprint("other", i), laketest.Columns("id INT"))
		laketest.Check(t, err)
		ch, err := l.OpenChannel(ctx, other, "c")
		laketest.Check(t, errors.Join(err, copyInto(ctx, l, other.Name())))
		laketest.Check(t, errors.Join(ch.Append(ctx, "1", channel.NDJSON([]byte(`{"id":2}`))), ch.Close(ctx), other.Compact(ctx), l.Sweep(ctx)))
	}
	laketest.Equal(t, s.Rows(), "")

	// One to the same table waits, for as long as its context lets it.
	impatient, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	laketest.Is(t, copyInto(impatient, s.Lake, "t"), context.DeadlineExceeded)
	laketest.Check(t, finish())
	laketest.Equal(t, s.Rows(), "1")
}

func TestAFrozenWriterLosesItsLock(t *testing.T) {
	s, ctx := newSite(t, time.Second), t.Context()
	s.Put("a", "1")
	finish := s.stall("INSERT INTO file_loads", func(l *laketest.Lake) error { return copyInto(ctx, l, "t") })
	laketest.Equal(t, s.Load(pipe.Copy{}).RowsLoaded, 1)
	laketest.Check(t, finish())
	laketest.Equal(t, s.Rows(), "1")
	laketest.Equal(t, s.Stored(), 1)
}

func TestWorkersDoNotReadEachOthersFiles(t *testing.T) {
	s, ctx := newSite(t, time.Hour), t.Context()
	p, err := s.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{}))
	laketest.Check(t, err)
	var opened atomic.Int64
	s.Storage.Before = func(op, _ string, _ int64) error {
		if op == "open" {
			opened.Add(1)
		}
		return nil
	}
	insert := func(name string) {
		s.Put(name, name)
		laketest.Check(t, laketest.Err(p.InsertFiles(ctx, name)))
	}
	insert("1")
	finish := s.stall("UPDATE ledgers SET seq = seq + 1", func(l *laketest.Lake) error { return l.Drain(ctx) })
	insert("2")
	var drain errgroup.Group
	drain.Go(func() error { return p.Drain(ctx) })
	laketest.Check(t, laketest.Err(p.Wait(ctx, "2")))
	laketest.Equal(t, s.Rows(), "2")
	laketest.Check(t, errors.Join(finish(), drain.Wait()))
	laketest.Equal(t, s.Rows(), "2 1")
	laketest.Equal(t, opened.Load(), 2)
}

func TestSerializationFailuresAreRetried(t *testing.T) {
	for _, test := range []struct{ state, trigger string }{
		{"40001", "TRIGGER refuse BEFORE INSERT ON data_files"},
		{"40P01", "TRIGGER refuse BEFORE INSERT ON data_files"},
		{"40001", "CONSTRAINT TRIGGER refuse AFTER INSERT ON data_files INITIALLY DEFERRED"}, // at COMMIT
	} {
		s := newSite(t, time.Hour)
		laketest.Check(t, laketest.Err(s.options.Catalog.Exec(fmt.Sprintf(`
			SET LOCAL search_path = %q; CREATE SEQUENCE tries;
			CREATE FUNCTION refuse() RETURNS TRIGGER LANGUAGE plpgsql AS $$
				BEGIN IF nextval('tries') < 3 THEN RAISE SQLSTATE '%s'; END IF; RETURN NEW; END $$;
			CREATE %s FOR EACH ROW EXECUTE FUNCTION refuse()`, s.options.CatalogSchema, test.state, test.trigger))))
		s.Put("a", "1")
		s.Load(pipe.Copy{})
		laketest.Equal(t, s.Rows(), "1")
		var tries int
		laketest.Check(t, s.options.Catalog.QueryRow(fmt.Sprintf(`SELECT last_value FROM %q.tries`, s.options.CatalogSchema)).Scan(&tries))
		laketest.Equal(t, tries, 3)
	}
}

// PostgreSQL's text holds neither a NUL nor bytes that are not UTF-8.
func TestAnyBytesAreStored(t *testing.T) {
	s, ctx := newSite(t, time.Hour), t.Context()
	const odd = "\\x00\xff'"
	s.Put(odd, "a\x00\xff\n1\n")
	laketest.Equal(t, s.Load(pipe.Copy{OnError: pipe.Continue}).ErrorsSeen, 1)
	laketest.Equal(t, s.Load(pipe.Copy{}).RowsLoaded, 0)
	ch, err := s.OpenChannel(ctx, s.T, "c")
	laketest.Check(t, err)
	laketest.Check(t, errors.Join(ch.Append(ctx, odd+"\x00", channel.NDJSON([]byte(`{"id":"\u0000"}`+"\n\x00\xff"))), ch.Close(ctx)))
	ch, err = s.OpenChannel(ctx, s.T, "c")
	laketest.Check(t, err)
	laketest.Equal(t, ch.OffsetToken(), odd+"\x00")
	laketest.Says(t, laketest.Err(s.OpenChannel(ctx, s.T, "c", channel.Options{Origin: odd})), "not valid text")
}

// An index of PostgreSQL's takes no key of much over 2,700 bytes.
func TestTheLongestRequestIDsAreRemembered(t *testing.T) {
	s, ctx := newSite(t, time.Hour), t.Context()
	random := make([]byte, 4095)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random) // it cannot fail
	ch, err := s.OpenElastic(ctx, s.T)
	laketest.Check(t, err)
	for _, id := range []string{"1", "2", "1"} {
		ack, err := ch.AppendOnce(ctx, string(random)+id, channel.NDJSON([]byte(`{"id":`+id+`}`)))
		laketest.Check(t, err)
		laketest.Check(t, laketest.Err(ch.Flush(ctx)))
		laketest.Check(t, laketest.Err(ack.Wait(ctx)))
	}
	laketest.Equal(t, s.Rows(), "1 2")
}

// A worker may start in the middle of a restore, which an empty catalog would then spoil.
func TestNoCatalogIsMadeForAnotherOnesFiles(t *testing.T) {
	catalog, dir, missing := testenv.Postgres(t), t.TempDir(), testenv.Schema(t)
	laketest.Open(t, dir, penstock.Options{Catalog: catalog, CatalogSchema: testenv.Schema(t)})
	refusal := laketest.Err(penstock.Open(t.Context(), dir, &penstock.Options{Catalog: catalog, CatalogSchema: missing}))
	var made bool
	laketest.Check(t, catalog.QueryRow(`SELECT EXISTS (SELECT 1 FROM pg_namespace WHERE nspname = $1)`, missing).Scan(&made))
	laketest.Equal(t, made, false)
	laketest.Says(t, refusal, "has no catalog")
}
