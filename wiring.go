package penstock

import (
	"context"
	"iter"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/statement"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

type seal = wiring.Seal

// inside has, as its methods, what the module's other packages may call and users may not.
type inside struct{}

type accessor = wiring.Accessor[inside]

var _ = new(DB).accessor // only other packages use it, which a linter cannot see

// Channels serves package rest, whose callers may change fewer channels than the program may.
func (inside) Channels(db *DB) channelEngine { return db.channels }

var tables = wiring.Of[table.Table]()

// pipeEngine is package pipe's part of a DB.
type pipeEngine interface {
	statement.Pipes
	Copy(ctx context.Context, c pipe.Copy) (*pipe.Result, error)
	Validate(ctx context.Context, c pipe.Copy, mode pipe.Validation) iter.Seq2[*format.RowError, error]
	Preview(ctx context.Context, c pipe.Copy, n int) (arrow.Record, error)
	Infer(ctx context.Context, c pipe.Copy, maxRows int64) (*format.Schema, error)
	Unload(ctx context.Context, u pipe.Unload) (*pipe.UnloadResult, error)
	CreatePipe(ctx context.Context, name string, c pipe.Copy, options []pipe.Options) (*pipe.Pipe, error)
	Pipe(ctx context.Context, name string) (*pipe.Pipe, error)
	Run(ctx context.Context)
	Drain(ctx context.Context) error
}

// channelEngine is package channel's part of a DB.
type channelEngine interface {
	Open(ctx context.Context, t catalog.Table, name string, options []channel.Options) (*channel.Channel, error)
	OpenForREST(ctx context.Context, t catalog.Table, name string, options channel.Options, token *string) (*channel.Channel, error)
	OpenElastic(ctx context.Context, t catalog.Table, options []channel.ElasticOptions) (*channel.Elastic, error)
	List(ctx context.Context, t catalog.Table) ([]channel.Status, error)
	Reset(ctx context.Context, t catalog.Table, name, token string) error
	Drop(ctx context.Context, t catalog.Table, name string) error
	DropForREST(ctx context.Context, t catalog.Table, name string) error
	Ingest(ctx context.Context, t catalog.Table, name string, source channel.Source, options []channel.IngestOptions) error
	Flush(ctx context.Context) error
	Close() error
}
