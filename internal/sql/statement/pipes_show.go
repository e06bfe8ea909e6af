package statement

import (
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/pipe"
)

const pipeColumns = "created_on TIMESTAMP_LTZ, name VARCHAR, database_name VARCHAR, schema_name VARCHAR, definition VARCHAR, " +
	"owner VARCHAR, notification_channel VARCHAR, comment VARCHAR, integration VARCHAR, pattern VARCHAR, error_integration VARCHAR, " +
	"owner_role_type VARCHAR, invalid_reason VARCHAR, kind VARCHAR"

// shownPipe is a stored pipe, with what the engine says of it now.
type shownPipe struct {
	catalog.Pipe
	load    pipe.Copy
	options pipe.Options
	status  pipe.Status
}

func (ps pipeStatements) withStatus(ctx context.Context, stored catalog.Pipe) (shownPipe, error) {
	shown := shownPipe{Pipe: stored}
	p, err := ps.session.db.Pipe(ctx, stored.Name.Full())
	if err != nil {
		return shown, err
	}
	shown.load, shown.options, err = p.Definition(ctx)
	if err != nil {
		return shown, err
	}
	shown.status, err = p.Status(ctx)
	return shown, err
}

func (ps pipeStatements) list(ctx context.Context, f filter) ([]shownPipe, error) {
	all, err := catalog.List[catalog.PipeDefinition](ctx, ps.session.lake.Catalog)
	if err != nil {
		return nil, err
	}
	var pipes []shownPipe
	for _, stored := range all {
		if !f.takes(stored.Name) {
			continue
		}
		p, err := ps.withStatus(ctx, stored)
		if errors.Is(err, catalog.ErrNotFound) {
			continue // dropped meanwhile
		}
		if err != nil {
			return nil, err
		}
		pipes = append(pipes, p)
	}
	return pipes, nil
}

func (ps pipeStatements) show(ctx context.Context, f filter) (*Result, error) {
	pipes, err := ps.list(ctx, f)
	var rows [][]any
	for _, p := range pipes {
		rows = append(rows, p.row())
	}
	return listed(pipeColumns, rows...), err
}

func (ps pipeStatements) describe(ctx context.Context, name catalog.Name) (*Result, error) {
	stored, err := ps.session.storedPipe(ctx, name)
	if err != nil {
		return nil, err
	}
	p, err := ps.withStatus(ctx, stored)
	if err != nil {
		return nil, err
	}
	return listed(pipeColumns, p.row()), nil
}

// row has the pipeColumns.
func (p shownPipe) row() []any {
	name, said, source := p.Name, p.Definition.Properties, "STAGE"
	if p.load.From == pipe.Streaming {
		source = "STREAMING"
	}
	return []any{
		p.Created, name.Object, name.Database, name.Schema, p.copyText(), nil, orNull(p.status.EventSource), said[pipeComment],
		orNull(said[pipeIntegration]), orNull(p.load.Pattern), orNull(said[pipeErrorIntegration]), nil, orNull(p.status.Error), source,
	}
}

// copyText is the pipe's COPY as its statement had it, or else as a statement would.
func (p shownPipe) copyText() string {
	if text := p.Definition.Properties[pipeText]; text != "" {
		return text
	}
	return copyStatement(explicitCopy(p.load))
}

func (ps pipeStatements) showChannels(ctx context.Context, f filter) (*Result, error) {
	const columns = "created_on TIMESTAMP_LTZ, name VARCHAR, database_name VARCHAR, schema_name VARCHAR, table_name VARCHAR, " +
		"client_sequencer INT, row_sequencer INT, offset_token VARCHAR, parent_name VARCHAR, parent_domain VARCHAR"
	tables, err := ps.tablesToShowChannelsOf(ctx, f)
	return streamed(columns, func(yield func([]any, error) bool) {
		for _, stored := range tables {
			t, err := ps.session.db.Table(ctx, stored.Name.Full())
			if errors.Is(err, catalog.ErrNotFound) {
				continue
			}
			var channels []channel.Status
			if err == nil {
				channels, err = ps.session.db.Channels(ctx, t)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, c := range channels {
				name, parent := stored.Name, streamingPipeOf(stored.Name, c.Pipe)
				if !f.named(c.Name) || f.within == "PIPE" && !isSameObject(parent, f.in) {
					continue
				}
				if !yield([]any{c.Created, c.Name, name.Database, name.Schema, name.Object, c.Epoch - 1, c.RowsLoaded + c.RowsRejected, orNull(c.OffsetToken), parent.Object, "PIPE"}, nil) {
					return
				}
			}
		}
	}), err
}

func (ps pipeStatements) tablesToShowChannelsOf(ctx context.Context, f filter) ([]catalog.Table, error) {
	if f.within != "PIPE" {
		return ps.session.tablesToShow(ctx, f)
	}
	all, err := ps.session.tablesWithin(ctx, catalog.Name{})
	if err == nil && !slices.ContainsFunc(all, func(t catalog.Table) bool { return isSameObject(streamingPipeOf(t.Name, ""), f.in) }) {
		_, err = ps.session.storedPipe(ctx, f.in)
	}
	return all, err
}

// streamingPipeOf reads the name of a channel's pipe, which is empty for its table's default one.
func streamingPipeOf(table catalog.Name, name string) catalog.Name {
	if parsed, err := catalog.ParseName(name); err == nil {
		return parsed
	}
	table.Object += "-STREAMING"
	return table
}

func isSameObject(a, b catalog.Name) bool { return types.Fold(a.Full()) == types.Fold(b.Full()) }
