package definitions

import (
	"context"
	"database/sql/driver"
	"errors"

	"modernc.org/sqlite"
)

var errInjected = errors.New("an injected failure")

// A fault is what happens to one transaction.
type fault string

const (
	failBegin    fault = "fail to begin"
	cancelBegin  fault = "cancel as it begins"
	failCommit   fault = "fail to commit"
	cancelCommit fault = "cancel as it commits"
	loseReply    fault = "commit and lose the reply"
)

// injector gives one fault to the n-th transaction that can have it. Its lake must
// be used by one goroutine at a time.
type injector struct {
	fault  fault
	left   int // transactions until the fault; below zero once it has struck
	cancel context.CancelFunc
	// committed, if it is not nil, is called after each transaction that wrote.
	committed func()
}

func (in *injector) arm(f fault, n int, cancel context.CancelFunc) {
	in.fault, in.left, in.cancel = f, n, cancel
}

// disarm reports whether the fault struck.
func (in *injector) disarm() bool {
	in.fault = ""
	return in.left < 0
}

func (in *injector) strikes(f fault) bool {
	if in.fault != f {
		return false
	}
	in.left--
	return in.left == -1
}

func (in *injector) connect(address string) driver.Connector {
	return &connector{address: address, in: in}
}

type connector struct {
	sqlite  sqlite.Driver
	address string
	in      *injector
}

func (c *connector) Driver() driver.Driver { return &c.sqlite }

func (c *connector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.sqlite.Open(c.address)
	if err != nil {
		return nil, err
	}
	return faultyConn{conn, c.in}, nil
}

type faultyConn struct {
	driver.Conn
	in *injector
}

func (c faultyConn) BeginTx(ctx context.Context, o driver.TxOptions) (driver.Tx, error) {
	if c.in.strikes(failBegin) {
		return nil, errInjected
	}
	if c.in.strikes(cancelBegin) {
		c.in.cancel()
	}
	tx, err := c.Conn.(driver.ConnBeginTx).BeginTx(ctx, o)
	return faultyTx{tx, c.in}, err
}

type faultyTx struct {
	driver.Tx
	in *injector
}

func (t faultyTx) Commit() error {
	if t.in.strikes(failCommit) {
		return errors.Join(errInjected, t.Rollback())
	}
	if t.in.strikes(cancelCommit) {
		t.in.cancel()
	}
	if err := t.Tx.Commit(); err != nil {
		return err
	}
	if t.in.committed != nil {
		t.in.committed()
	}
	if t.in.strikes(loseReply) {
		return errInjected
	}
	return nil
}
