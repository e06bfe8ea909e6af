package catalog

import (
	"context"
	"database/sql/driver"
	"errors"
)

// To prepare a small statement costs SQLite more than to run it, so each connection keeps
// the statements that it has run. The cache lies below database/sql, whose own statements
// either end with a transaction, or need a second connection to be prepared during one.
// SQLite prepares a statement again by itself when the schema has changed.

// mostPreparedText bounds the text of a connection's statements, and so their memory.
const mostPreparedText = 64 << 10

// cachingConnector makes connections that keep their statements.
type cachingConnector struct{ driver.Connector }

func (c cachingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &cachingConn{Conn: conn, idle: map[string]driver.Stmt{}}, nil
}

// cachingConn needs no lock, since database/sql makes one call at a time on a connection.
// It has no check of its health: only an interruption spoils one, and no transaction has any.
type cachingConn struct {
	driver.Conn
	idle     map[string]driver.Stmt // by their text; one that is running is not here
	idleText int
}

func (c *cachingConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	return c.Conn.(driver.ConnBeginTx).BeginTx(ctx, options)
}

func (c *cachingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	statement, err := c.take(query)
	if err != nil {
		return nil, err
	}
	result, err := statement.(driver.StmtExecContext).ExecContext(ctx, args)
	if err != nil {
		return nil, closeAfter(err, statement)
	}
	return result, c.keep(query, statement)
}

func (c *cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.take(query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.(driver.StmtQueryContext).QueryContext(ctx, args)
	if err != nil {
		return nil, closeAfter(err, statement)
	}
	return &cachedRows{Rows: rows, conn: c, query: query, statement: statement}, nil
}

// closeAfter drops a statement that failed. Its Close can only repeat that failure.
func closeAfter(failure error, statement driver.Stmt) error {
	_ = statement.Close()
	return failure
}

func (c *cachingConn) take(query string) (driver.Stmt, error) {
	statement, ok := c.idle[query]
	if !ok {
		return c.Prepare(query)
	}
	delete(c.idle, query)
	c.idleText -= len(query)
	return statement, nil
}

// keep takes a statement that has run. A full cache starts afresh, and soon has the usual statements again.
func (c *cachingConn) keep(query string, statement driver.Stmt) (err error) {
	if _, hasTwin := c.idle[query]; hasTwin || len(query) > mostPreparedText/4 {
		return statement.Close()
	}
	if c.idleText+len(query) > mostPreparedText {
		err = c.closeIdle()
	}
	c.idle[query] = statement
	c.idleText += len(query)
	return err
}

func (c *cachingConn) closeIdle() (err error) {
	for _, statement := range c.idle {
		err = errors.Join(err, statement.Close())
	}
	clear(c.idle)
	c.idleText = 0
	return err
}

func (c *cachingConn) Close() error { return errors.Join(c.closeIdle(), c.Conn.Close()) }

// cachedRows gives its statement back when it is closed.
type cachedRows struct {
	driver.Rows
	conn      *cachingConn
	query     string
	statement driver.Stmt
}

func (r *cachedRows) Close() error {
	if err := r.Rows.Close(); err != nil {
		return closeAfter(err, r.statement)
	}
	return r.conn.keep(r.query, r.statement)
}
