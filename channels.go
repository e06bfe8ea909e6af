package penstock

import (
	"context"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/table"
)

// OpenChannel returns the handle of a table's named channel, which it makes if
// need be. Names are compared exactly. Any older handle, in any process, is
// fenced, and its uncommitted rows are discarded: resume after the new one's
// OffsetToken. From then on, callers of package rest cannot change the channel.
// The options may be left out.
func (db *DB) OpenChannel(ctx context.Context, t *table.Table, name string, options ...channel.Options) (*channel.Channel, error) {
	return db.channels.Open(ctx, tables.Stored(t), name, options)
}

// OpenElastic returns a handle on a table's Elastic channel. The options may be left out.
func (db *DB) OpenElastic(ctx context.Context, t *table.Table, options ...channel.ElasticOptions) (*channel.Elastic, error) {
	return db.channels.OpenElastic(ctx, tables.Stored(t), options)
}

// Channels returns the status of each of a table's named channels, in order of name.
func (db *DB) Channels(ctx context.Context, t *table.Table) ([]channel.Status, error) {
	return db.channels.List(ctx, tables.Stored(t))
}

// ElasticStatus returns what a table's Elastic channels have committed, in all
// processes together. It is zero until the first such commit.
func (db *DB) ElasticStatus(ctx context.Context, t *table.Table) (channel.Status, error) {
	return db.channels.ElasticStatus(ctx, tables.Stored(t))
}

// ResetChannel sets a channel's offset token, which may be empty, and forgets
// its origin. It fences the channel's handle, and is logged.
func (db *DB) ResetChannel(ctx context.Context, t *table.Table, name, token string) error {
	return db.channels.Reset(ctx, tables.Stored(t), name, token)
}

// DropChannel removes a channel with its token, and fences its handle. Its rows stay.
func (db *DB) DropChannel(ctx context.Context, t *table.Table, name string) error {
	return db.channels.Drop(ctx, tables.Stored(t), name)
}

// Ingest feeds a named channel from a source, each row exactly once. After a
// failure it resumes from the committed position. It returns nil at the end of
// the source, and else when the context ends, the handle is fenced, or a failure
// is permanent or outlasts its retries. Whatever it has read is committed first,
// if that can be done. The options may be left out.
func (db *DB) Ingest(ctx context.Context, t *table.Table, name string, source channel.Source, options ...channel.IngestOptions) error {
	return db.channels.Ingest(ctx, tables.Stored(t), name, source, options)
}

// Flush commits what all of the DB's channels have buffered. It returns the
// failures of those commits, and each earlier failure that discarded rows and that
// no caller has received from a handle, an acknowledgement or another Flush.
func (db *DB) Flush(ctx context.Context) error { return db.channels.Flush(ctx) }
