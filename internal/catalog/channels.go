package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/types"
)

// The reasons to refuse an OpenRequest.
var (
	ErrOriginChanged = errors.New("the channel's token belongs to another origin")
	ErrFenced        = errors.New("the channel has another holder, or none")
	ErrNotOwner      = errors.New("the channel belongs to the program that embeds the lake")
)

// Owner says who relies on a channel's token. The values are stored.
type Owner string

// The embedding program is trusted with every channel, and owns each channel that it has
// opened. A REST caller may change only the channels that REST owns.
const (
	OwnerProgram Owner = "program"
	OwnerREST    Owner = "rest"
)

// Channel is what is stored of a channel.
type Channel struct {
	Name   string
	Owner  Owner
	Holder string // identifies the one handle that may commit; never reused
	Epoch  int64  // counts its holders
	Origin string
	Pipe   string // the name of the pipe that its holder uses, or empty for the default pipe
	Token  string
	// Timeline says which history of the source the token is in, for a log that
	// can be cut back and written again. It is empty if that is not known.
	Timeline string

	Created, Active              time.Time
	Inserted, Rejected, Replayed int64
	LastReject, LastRejectToken  string
	LastRejectTime               time.Time
	Keys                         Upserts
}

const (
	channelColumns = `
		SELECT name, owner, holder, epoch, origin, pipe_name, token, timeline, created_at, active_at,
			inserted, rejected, replayed, last_reject, reject_token, rejected_at,
			keys_inserted, keys_updated, keys_deleted, late_rows`
	selectChannels      = channelColumns + ` FROM channels WHERE table_id = $1`
	selectChannelsByKey = channelColumns + ` FROM channels WHERE table_id || '' = $1 AND NOT (` + isExpired + `) AND name_key`
)

// isExpired selects the channels that have been idle for too long, as of the time $2.
const isExpired = `expire_after > 0 AND active_at + expire_after <= $2`

func scanChannel(row scanner) (c Channel, err error) {
	var token, reject, rejectToken sql.NullString
	err = row.Scan(&c.Name, &c.Owner, &c.Holder, &c.Epoch, &c.Origin, &c.Pipe, &token, &c.Timeline,
		(*instant)(&c.Created), (*instant)(&c.Active),
		&c.Inserted, &c.Rejected, &c.Replayed, &reject, &rejectToken, (*instant)(&c.LastRejectTime),
		&c.Keys.Inserted, &c.Keys.Updated, &c.Keys.Deleted, &c.Keys.Late)
	c.Token = token.String
	c.LastReject = reject.String
	c.LastRejectToken = rejectToken.String
	return c, err
}

func (t tx) channel(table Table, name string) (Channel, error) {
	c, err := scanChannel(t.row(selectChannels+` AND name = $2`, table.ID, name))
	if errors.Is(err, sql.ErrNoRows) {
		return c, fmt.Errorf("channel %q of table %q %w", name, table.Name, ErrNotFound)
	}
	return c, err
}

// changeChannel runs f with the table locked, and the channel gone if it has expired.
func (c *Catalog) changeChannel(ctx context.Context, table Table, name string, now time.Time, f func(tx) error) error {
	return c.write(ctx, func(t tx) error {
		if _, err := t.lockForCommit(table.Ledger()); err != nil {
			return err
		}
		const deleteIfExpired = `DELETE FROM channels WHERE table_id = $1 AND name = $3 AND ` + isExpired
		if err := t.exec(deleteIfExpired, table.ID, micros(now), name); err != nil {
			return err
		}
		return f(t)
	})
}

// OpenRequest asks to become the holder of a channel.
type OpenRequest struct {
	Name        string
	By          Owner
	Pipe        string
	ExpireAfter time.Duration
	// Origin must be the stored one, unless either is empty or MergeOrigin accepts the difference.
	Origin string
	// MergeOrigin, which may be nil, returns the origin to store in place of another.
	MergeOrigin func(stored string) (merged string, ok bool)
	// Token, unless it is nil, replaces the stored token.
	Token *string
	// IfHeldBy, unless it is empty, refuses a channel with another holder, or none.
	IfHeldBy string
}

// OpenChannel makes the channel if need be, and gives it a new holder.
func (c *Catalog) OpenChannel(ctx context.Context, table Table, r OpenRequest, now time.Time) (opened Channel, err error) {
	err = c.changeChannel(ctx, table, r.Name, now, func(t tx) (err error) {
		opened, err = t.openChannel(table, r, now)
		if err != nil {
			return err
		}
		one := []Channel{opened}
		err = t.hideExpiredRejects(one, now)
		opened = one[0]
		return err
	})
	return opened, err
}

func (t tx) openChannel(table Table, r OpenRequest, now time.Time) (Channel, error) {
	stored, err := t.channel(table, r.Name)
	if errors.Is(err, ErrNotFound) {
		stored = Channel{Owner: r.By}
	} else if err != nil {
		return Channel{}, err
	}
	next, err := r.applyTo(stored)
	if err != nil {
		return Channel{}, err
	}
	// Rounded up, since a stored 0 means that the channel never expires.
	expireAfter := (r.ExpireAfter + time.Microsecond - 1).Microseconds()
	err = t.exec(`
		INSERT INTO channels AS c (table_id, name, holder, epoch, created_at, active_at, expire_after,
			pipe_name, owner, origin, token, timeline, name_key)
		VALUES ($1, $2, $3, 1, $4, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (table_id, name) DO UPDATE SET holder = $3, epoch = c.epoch + 1, active_at = $4, expire_after = $5,
			pipe_name = $6, owner = $7, origin = $8, token = $9, timeline = $10`,
		table.ID, r.Name, NewID(), micros(now), expireAfter,
		r.Pipe, string(r.By), next.Origin, []byte(next.Token), next.Timeline, types.Fold(r.Name))
	if err != nil {
		return Channel{}, err
	}
	return t.channel(table, r.Name)
}

// applyTo returns the channel with the origin and position that the request leaves, or refuses the request.
func (r OpenRequest) applyTo(c Channel) (Channel, error) {
	if r.IfHeldBy != "" && c.Holder != r.IfHeldBy {
		return c, ErrFenced
	}
	if err := c.checkOwner(r.By); err != nil {
		return c, err
	}
	origin, ok := r.originToStore(c.Origin)
	if !ok {
		return c, fmt.Errorf("%w: token %q is of %q, not of %q; ResetChannel starts it over",
			ErrOriginChanged, c.Token, c.Origin, r.Origin)
	}
	c.Origin = origin
	if r.Token != nil {
		c.Token = *r.Token
		c.Timeline = "" // it was that of the old token
	}
	return c, nil
}

// originToStore returns false if the stored token is a position in another source.
func (r OpenRequest) originToStore(stored string) (origin string, ok bool) {
	switch {
	case stored == "":
		return r.Origin, true // the channel is new, was reset, or never had an origin
	case r.Origin == "" || r.Origin == stored:
		return stored, true // the request claims nothing else
	case r.MergeOrigin != nil:
		return r.MergeOrigin(stored) // the connector knows whether both name one source
	default:
		return "", false
	}
}

func (c Channel) checkOwner(by Owner) error {
	if by != OwnerProgram && by != c.Owner {
		return ErrNotOwner
	}
	return nil
}

// ResetChannel sets the token, forgets the origin and the timeline, and fences
// the holder. It returns the token as it was.
func (c *Catalog) ResetChannel(ctx context.Context, table Table, name, token string, now time.Time) (former string, err error) {
	err = c.changeChannel(ctx, table, name, now, func(t tx) error {
		before, err := t.channel(table, name)
		if err != nil {
			return err
		}
		former = before.Token
		return t.exec(`
			UPDATE channels SET holder = $3, token = $4, origin = '', timeline = '', active_at = $5
			WHERE table_id = $1 AND name = $2`, table.ID, name, NewID(), []byte(token), micros(now))
	})
	return former, err
}

// DropChannel removes a channel with its token.
func (c *Catalog) DropChannel(ctx context.Context, table Table, name string, by Owner, now time.Time) error {
	return c.changeChannel(ctx, table, name, now, func(t tx) error {
		stored, err := t.channel(table, name)
		if err != nil {
			return err
		}
		if err := stored.checkOwner(by); err != nil {
			return err
		}
		return t.exec(`DELETE FROM channels WHERE table_id = $1 AND name = $2`, table.ID, name)
	})
}

// Channels returns a table's channels that have not expired, in no order. If a name
// is given, it returns at most the channel of that name.
func (c *Catalog) Channels(ctx context.Context, table Table, now time.Time, name ...string) ([]Channel, error) {
	query := selectChannels + ` AND NOT (` + isExpired + `)`
	args := []any{table.ID, micros(now)}
	if len(name) > 0 {
		query += ` AND name = $3`
		args = append(args, name[0])
	}
	return readValue(ctx, c, func(t tx) ([]Channel, error) {
		if err := t.checkExists(table.Ledger()); err != nil {
			return nil, err
		}
		channels, err := collect(t, scanChannel, query, args...)
		if err != nil {
			return nil, err
		}
		return channels, t.hideExpiredRejects(channels, now)
	})
}

// ChannelsNamed is Channels for those that have one of the names, in any case.
func (c *Catalog) ChannelsNamed(ctx context.Context, table Table, now time.Time, names []string) ([]Channel, error) {
	var keys []string
	for _, name := range names {
		if types.CheckName(name) == nil { // no channel has another, and PostgreSQL would refuse a NUL
			keys = append(keys, types.Fold(name))
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	return readValue(ctx, c, func(t tx) ([]Channel, error) {
		if err := t.checkExists(table.Ledger()); err != nil {
			return nil, err
		}
		channels, err := collectInWith(t, scanChannel, selectChannelsByKey, []any{table.ID, micros(now)}, len(keys), asStrings(keys))
		if err != nil {
			return nil, err
		}
		return channels, t.hideExpiredRejects(channels, now)
	})
}

// forgetLastRejects starts a statement about the channels of the table $1. The message
// quotes a rejected value, and so must not outlast the reject.
const forgetLastRejects = `UPDATE channels SET last_reject = NULL WHERE table_id = $1 AND last_reject IS NOT NULL`

// hideExpiredRejects does in memory what the next pruning will do.
func (t tx) hideExpiredRejects(channels []Channel, now time.Time) error {
	if !slices.ContainsFunc(channels, func(c Channel) bool { return c.LastReject != "" }) {
		return nil
	}
	var retention time.Duration
	if err := t.row(`SELECT load_retention FROM lake`).Scan(&retention); err != nil {
		return err
	}
	for i := range channels {
		if retention >= 0 && now.Sub(channels[i].LastRejectTime) > retention {
			channels[i].LastReject = ""
		}
	}
	return nil
}
