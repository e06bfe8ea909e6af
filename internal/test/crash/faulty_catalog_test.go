package crash

import (
	"context"
	"database/sql/driver"
	"errors"

	"modernc.org/sqlite"
)

// faultyCatalog is SQLite with each call passed through an injector.
type faultyCatalog struct {
	sqlite  sqlite.Driver
	address string
	in      *injector
}

func (in *injector) connect(address string) driver.Connector {
	return &faultyCatalog{address: address, in: in}
}

func (c *faultyCatalog) Driver() driver.Driver { return &c.sqlite }

func (c *faultyCatalog) Connect(context.Context) (driver.Conn, error) {
	conn, err := result(c.in, request, "connect", func() (driver.Conn, error) { return c.sqlite.Open(c.address) })
	if err != nil {
		return nil, err
	}
	c.in.connections.Add(1)
	return faultyConn{conn, c.in}, nil
}

// faultyConn has no way to run a statement but to prepare it.
type faultyConn struct {
	driver.Conn
	in *injector
}

func (c faultyConn) Close() error {
	c.in.connections.Add(-1)
	return c.Conn.Close()
}

func (c faultyConn) BeginTx(ctx context.Context, o driver.TxOptions) (driver.Tx, error) {
	tx, err := result(c.in, request, "BEGIN", func() (driver.Tx, error) { return c.Conn.(driver.ConnBeginTx).BeginTx(ctx, o) })
	return faultyTx{tx, c.in}, err
}

func (c faultyConn) Prepare(query string) (driver.Stmt, error) {
	prepared, err := c.Conn.Prepare(query)
	return faultyStatement{prepared, query, c.in}, err
}

type faultyTx struct {
	driver.Tx
	in *injector
}

func (t faultyTx) Commit() error {
	made := false
	err := t.in.call(change, "COMMIT", func() error {
		made = true
		return t.Tx.Commit()
	})
	if !made {
		return errors.Join(err, t.Rollback())
	}
	return err
}

type faultyStatement struct {
	driver.Stmt
	query string
	in    *injector
}

func (s faultyStatement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return result(s.in, statement, s.query, func() (driver.Result, error) { return s.Stmt.(driver.StmtExecContext).ExecContext(ctx, args) })
}

func (s faultyStatement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return result(s.in, statement, s.query, func() (driver.Rows, error) { return s.Stmt.(driver.StmtQueryContext).QueryContext(ctx, args) })
}
