//go:build unix

package cluster

import (
	"context"
	"database/sql"
	"net"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
)

// detouringPool is a pool whose address can lead elsewhere for a few connections, as in a failover.
type detouringPool struct {
	*sql.DB
	mu      sync.Mutex
	detours []string
}

func newDetouringPool(t *testing.T, url string) *detouringPool {
	config, err := pgx.ParseConfig(url)
	laketest.Check(t, err)
	p := &detouringPool{}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if len(p.detours) > 0 {
			address = p.detours[0]
			p.detours = p.detours[1:]
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	p.DB = stdlib.OpenDB(*config)
	t.Cleanup(func() { laketest.Check(t, p.Close()) })
	return p
}

// detour drops the pool's connections, and sends the next ones to those addresses.
func (p *detouringPool) detour(addresses ...string) {
	p.SetMaxIdleConns(0)
	p.SetMaxIdleConns(8)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.detours = addresses
}

func (p *detouringPool) detoursLeft() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.detours)
}

func TestAConnectionToAStandbyIsReplaced(t *testing.T) {
	ctx, dir, primary := t.Context(), t.TempDir(), startServer(t)
	pool := newDetouringPool(t, primary.url())
	l := laketest.Open(t, dir, penstock.Options{Catalog: pool.DB}).Define("id INT")
	laketest.Check(t, laketest.Err(l.Exec(ctx, `INSERT INTO t VALUES (1)`)))
	standby := primary.startStandby()
	laketest.Check(t, laketest.Err(l.Exec(ctx, `INSERT INTO t VALUES (2)`)))

	pool.detour(standby.address())
	laketest.Equal(t, l.Rows(), "1 2")
	pool.detour(standby.address())
	laketest.Check(t, l.T.Truncate(ctx))
	laketest.Equal(t, pool.detoursLeft(), 0)
	laketest.Equal(t, l.Rows(), "")

	onlyReads := laketest.Open(t, dir, penstock.Options{Catalog: testenv.Connect(t, standby.url())})
	rows, err := onlyReads.Exec(ctx, `SELECT id FROM t`)
	laketest.Check(t, err)
	laketest.Equal(t, laketest.Drain(t, rows), "1")
}

// startFailingPooler answers as PgBouncer does while its server is down: with a
// fatal 08P01, at the login or else at the first query.
func startFailingPooler(t *testing.T, takesLogins bool) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, listener.Close()) })
	refuse := func(client *pgproto3.Backend) error {
		if _, err := client.ReceiveStartupMessage(); err != nil {
			return err
		}
		if takesLogins {
			client.Send(&pgproto3.AuthenticationOk{})
			client.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
			if err := client.Flush(); err != nil {
				return err
			}
			if _, err := client.Receive(); err != nil {
				return err
			}
		}
		client.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "08P01", Message: "server login has been failing"})
		return client.Flush()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			_ = refuse(pgproto3.NewBackend(client, client)) // a client may hang up first
			_ = client.Close()
		}
	}()
	return listener.Addr().String()
}

func TestAnOutageBehindAPoolerIsWaitedOut(t *testing.T) {
	pool := newDetouringPool(t, testenv.PostgresURL(t))
	l := laketest.Open(t, t.TempDir(), penstock.Options{Catalog: pool.DB, CatalogSchema: testenv.Schema(t)}).Define("id INT")
	pool.detour(startFailingPooler(t, false), startFailingPooler(t, true))
	laketest.Check(t, laketest.Err(l.Exec(t.Context(), `INSERT INTO t VALUES (1)`)))
	laketest.Equal(t, pool.detoursLeft(), 0)
	laketest.Equal(t, l.Rows(), "1")
}
