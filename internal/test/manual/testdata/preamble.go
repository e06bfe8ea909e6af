// Package preamble is what a fragment of Go in the docs may use without declaring it.
package preamble

import (
	"context"
	"crypto/rsa"
	"iter"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

var (
	ctx context.Context
	t   *testing.T
	err error

	db      *penstock.DB
	orders  *table.Table
	columns []table.Column
	load    pipe.Copy
	key     *rsa.PublicKey

	script, uri, queueURL, roleARN, externalID string
)

type order struct{ ID int }

// readAfter stands for the reader's own source of rows, by position.
func readAfter(token string) iter.Seq2[string, order] { return nil }
