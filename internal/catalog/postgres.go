package catalog

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/penstock/penstock/internal/types"
)

// Postgres is a place for a catalog. The DB stays the caller's.
type Postgres struct {
	DB     *sql.DB
	Schema string
	Lease  time.Duration
}

// Open opens or creates the catalog.
func (p Postgres) Open(ctx context.Context) (*Catalog, error) {
	if err := checkPostgres(ctx, p.DB, p.Schema); err != nil {
		return nil, err
	}
	return open(ctx, p.DB, p.dialect())
}

func (p Postgres) dialect() *postgres {
	return &postgres{schema: p.Schema, lease: p.Lease, holder: NewID()}
}

// Exists reports whether the catalog has been created.
func (p Postgres) Exists(ctx context.Context) (has bool, err error) {
	if err := checkPostgres(ctx, p.DB, p.Schema); err != nil {
		return false, err
	}
	err = p.DB.QueryRowContext(ctx, tableExists, p.Schema, "lake").Scan(&has)
	return has, err
}

func checkPostgres(ctx context.Context, db *sql.DB, schema string) error {
	const longestName = 63
	// In a search path, "$user" would stand for another schema.
	if types.CheckName(schema) != nil || len(schema) > longestName || schema == "$user" {
		return fmt.Errorf("the catalog's schema cannot be named %s: it needs text of 1 to %d bytes",
			types.Quote(schema), longestName)
	}
	// A wrong address should fail now, and not be waited for.
	var version int
	if err := db.QueryRowContext(ctx, `SELECT CAST(current_setting('server_version_num') AS INT)`).Scan(&version); err != nil {
		return fmt.Errorf("reach the PostgreSQL catalog: %w", err)
	}
	if version < 12_00_00 {
		return fmt.Errorf("the catalog needs PostgreSQL 12 or later, and the server is version %d", version/1_00_00)
	}
	return nil
}

// postgres is PostgreSQL's dialect. It leaves no setting on a connection, so the
// pool may be shared, and may go through a pooler of transactions.
type postgres struct {
	schema string
	lease  time.Duration
	holder string   // of this process's leases
	chains sync.Map // of statement texts, by chain

	metPrimary atomic.Bool
}

func (p *postgres) quotedSchema() string { return `"` + strings.ReplaceAll(p.schema, `"`, `""`) + `"` }

// settings last for one transaction.
//
//   - The first two timeouts end the transaction of a client that is frozen, between
//     statements or within a result. lock_timeout lets a retry notice cancellation.
//   - Queues grow faster than PostgreSQL updates its statistics, so the plans that suit
//     only a small table are off.
//   - A commit is synchronous whatever the server's default, unless it writes only hints.
const settings = `
		set_config('search_path', $1, TRUE),
		set_config('idle_in_transaction_session_timeout', $2, TRUE),
		set_config('tcp_user_timeout', $2, TRUE),
		set_config('lock_timeout', '2s', TRUE),
		set_config('enable_seqscan', 'off', TRUE),
		set_config('enable_bitmapscan', 'off', TRUE),
		set_config('jit', 'off', TRUE),
		set_config('enable_hashjoin', 'off', TRUE),
		set_config('enable_mergejoin', 'off', TRUE),
		set_config('synchronous_commit',
			CASE WHEN $3 THEN 'off' ELSE COALESCE(NULLIF(current_setting('synchronous_commit'), 'off'), 'on') END, TRUE)`

// errStandby refuses a server whose reads may lack commits that were acknowledged.
var errStandby = errors.New("the connection leads to a standby server")

// setUp asks for the version in the same round trip as it makes the settings.
func (p *postgres) setUp(t tx, kind txKind) (version int, err error) {
	versionQuery := `0`
	if kind.needsVersion() {
		versionQuery = `COALESCE((SELECT format_version FROM ` + p.quotedSchema() + `.lake), 0)`
	}
	var isStandby bool
	err = t.row(`SELECT `+versionQuery+`, pg_is_in_recovery(), concat(`+settings+`)`,
		p.quotedSchema()+", pg_temp", strconv.FormatInt(p.lease.Milliseconds(), 10), kind == writingHints,
	).Scan(&version, &isStandby, new(string))
	if err != nil {
		return 0, err
	}
	if !isStandby {
		p.metPrimary.Store(true)
		return version, nil
	}
	// A program that was pointed at a standby, to read from it, may go on.
	if p.metPrimary.Load() {
		return 0, errStandby
	}
	return version, nil
}

const tableExists = `SELECT EXISTS (
	SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = $1 AND c.relname = $2)`

func (p *postgres) hasTable(t tx, name string) (has bool, err error) {
	err = t.row(tableExists, p.schema, name).Scan(&has)
	return has, err
}

func (*postgres) explain(err error) error { return err }

// checkIntegrity leaves the server's files to whoever runs it.
func (*postgres) checkIntegrity(tx) ([]string, error) { return nil, nil }

func (p *postgres) lockFormat(t tx) error {
	if err := t.exec(`SELECT pg_advisory_xact_lock($1)`, int64(xxh3.HashString("penstock "+p.schema))); err != nil {
		return err
	}
	// IF NOT EXISTS would need the right to create schemas, even of one that does.
	hasSchema, err := t.exists(`SELECT 1 FROM pg_namespace WHERE nspname = $1`, p.schema)
	if err != nil {
		return err
	}
	if !hasSchema {
		return t.exec(`CREATE SCHEMA ` + p.quotedSchema())
	}
	hasCatalog, err := p.hasTable(t, "lake")
	if err != nil || !hasCatalog {
		return err
	}
	// Every transaction starts by reading this table, as does every commit of format version 1.
	return t.exec(`LOCK TABLE lake IN ACCESS EXCLUSIVE MODE`)
}

// invalidateSnapshots rewrites the table lake, which then looks empty to older snapshots.
// A read takes its snapshot before it waits for the migration's lock. It would otherwise
// see the old version, and no rows in any table that the migration made or rewrote.
func (*postgres) invalidateSnapshots(t tx) error {
	return t.exec(`ALTER TABLE lake ALTER format_version TYPE BIGINT USING format_version + 0`)
}

// adaptDDL orders text by its bytes, as SQLite does, whatever the database's locale.
func (*postgres) adaptDDL(statements string) string {
	return strings.ReplaceAll(statements, " TEXT", ` TEXT COLLATE "C"`)
}

// countEach chains many statements into one, since each would otherwise cost a round
// trip with the table locked. A chain has 64, 16, 4 or 1 of them, so that the server
// prepares few texts.
func (p *postgres) countEach(t tx, query string, n int, args func(i int) []any) (changed int64, err error) {
	var chainArgs []any
	length := 64
	for done := 0; done < n; done += length {
		for length > n-done {
			length /= 4
		}
		chainArgs = chainArgs[:0]
		for i := range length {
			chainArgs = append(chainArgs, args(done+i)...)
		}
		text := p.chained(chain{query: query, length: length, parameters: len(chainArgs) / length})
		rows, err := scanNumber(t.row(text, chainArgs...))
		if err != nil {
			return 0, err
		}
		changed += rows
	}
	return changed, nil
}

// chain is one statement, repeated with other parameters.
type chain struct {
	query      string
	length     int
	parameters int // of each repeat
}

var parameter = regexp.MustCompile(`\$\d+`)

// chained returns a query that runs the whole chain, and counts the rows that it changed.
func (p *postgres) chained(c chain) string {
	if text, ok := p.chains.Load(c); ok {
		return text.(string)
	}
	links := make([]string, c.length)
	results := make([]string, c.length)
	for i := range links {
		links[i] = fmt.Sprintf("s%d AS (%s RETURNING 1)", i, shiftParameters(c.query, i*c.parameters))
		results[i] = fmt.Sprintf("TABLE s%d", i)
	}
	text := "WITH " + strings.Join(links, ", ") + " SELECT COUNT(*) FROM (" + strings.Join(results, " UNION ALL ") + ") changed"
	p.chains.Store(c, text)
	return text
}

func shiftParameters(query string, by int) string {
	return parameter.ReplaceAllStringFunc(query, func(name string) string {
		number, _ := strconv.Atoi(name[1:]) // the pattern matches only digits
		return "$" + strconv.Itoa(number+by)
	})
}

// matchKeys looks each key up. Given a list, the planner may read all of an owner's rows instead.
func (*postgres) matchKeys(query string, firstKey int, keys []any) string {
	kind := "TEXT"
	if _, isBytes := keys[0].([]byte); isBytes {
		kind = "BYTEA"
	}
	return fmt.Sprintf(`
		SELECT found.* FROM (SELECT DISTINCT unnest(CAST(ARRAY[%s] AS %s[]))) wanted (key),
		LATERAL (%s = wanted.key OFFSET 0) found`, placeholders(firstKey, len(keys)), kind, query)
}

func (*postgres) joinBytes(a, b string) string { return a + ` || ` + b }

func (*postgres) classify(err error) failure {
	var refusal interface{ SQLState() string }
	if errors.As(err, &refusal) {
		return classifySQLState(refusal.SQLState())
	}
	if isConnectionError(err) {
		return unreachable
	}
	return final
}

func classifySQLState(state string) failure {
	switch state {
	case "40001", "40P01", "55P03": // a serialization failure, a deadlock, a lock timeout
		return contended
	case "57P01", "57P02", "57P03", "57P05": // the server is stopping or starting
		return unreachable
	case "25P03": // this process was frozen within a transaction
		return unreachable
	case "25006": // the server is still a standby
		return unreachable
	case "53300": // the server has no connection to spare
		return unreachable
	}
	// The connection failed. PgBouncer says 08P01 while its server is down.
	if strings.HasPrefix(state, "08") {
		return unreachable
	}
	return final
}

func isConnectionError(err error) bool {
	var network *net.OpError
	var lookup *net.DNSError
	var connection interface{ SafeToRetry() bool } // pgx's
	if errors.As(err, &network) || errors.As(err, &lookup) || errors.As(err, &connection) {
		return true
	}
	causes := []error{errStandby, driver.ErrBadConn, sql.ErrConnDone, io.ErrUnexpectedEOF, io.EOF}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

func (*postgres) withAccess(_ context.Context, _ txKind, transaction func() error) error {
	return transaction()
}

func (*postgres) close(*sql.DB) error { return nil }
