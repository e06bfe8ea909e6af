package channel

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/types"
)

// MaxAppendSize limits the rows of one append, in bytes of JSON.
const MaxAppendSize = 32 << 20

// MaxTokenSize limits an offset token or a request id, in bytes.
const MaxTokenSize = 4 << 10

// Options are those of a named channel. The zero value is the default.
type Options struct {
	// Pipe names a streaming pipe into the table, which transforms the rows. By
	// default their fields find their columns by name.
	Pipe string
	// Match is how fields find their columns if there is no Pipe. By default a row
	// with a field that has no column is a bad row. format.ByName leaves the field out.
	Match format.Match
	// MaxLag is the longest that a row waits for its commit to start. The
	// default is a second.
	MaxLag time.Duration
	// Strict refuses a whole append that has a bad row, with a *format.RowError.
	// By default a bad row is kept as a reject, and the others load.
	Strict bool
	// OnCommit is called after each commit of the handle's rows, before anyone
	// who waits for it goes on. It holds up the table's next commit, so it must
	// be quick, and must not append, wait, or close the DB.
	OnCommit func(Commit)

	// Order makes the channel drop, and count, each append whose token is not
	// after the one before. A replay must then cut its appends where the first
	// run did. By default tokens are opaque, and to skip replays is up to the caller.
	Order Order
	// Origin identifies what the tokens are positions in, such as one topic of
	// one cluster. It is stored, and opening with another is ErrOriginChanged.
	Origin string
	// ExpireAfter drops the channel, with its token, once it has had no commit
	// and no open for that long. By default it never expires.
	ExpireAfter time.Duration
}

// ElasticOptions are those of an Elastic channel. The zero value is the default.
type ElasticOptions struct {
	// Pipe, Match, MaxLag, Strict and OnCommit are as in [Options].
	Pipe     string
	Match    format.Match
	MaxLag   time.Duration
	Strict   bool
	OnCommit func(Commit)
	// RequestWindow is how long after its commit a request id makes a retry
	// harmless. The default is an hour.
	RequestWindow time.Duration
}

// completeFor is complete for a named channel.
func (o *Options) completeFor(name string) error {
	if err := o.complete(); err != nil {
		return err
	}
	return types.CheckName(name)
}

// complete fills in the defaults, and checks the options.
func (o *Options) complete() error {
	o.MaxLag = cmp.Or(o.MaxLag, time.Second)
	if o.MaxLag < 0 || o.ExpireAfter < 0 {
		return errors.New("the option MaxLag or ExpireAfter is below zero")
	}
	if o.Pipe != "" && o.Match != format.MatchAuto {
		return errors.New("the option Match cannot go with Pipe; give the pipe the Match")
	}
	if !utf8.ValidString(o.Origin) || strings.ContainsRune(o.Origin, 0) {
		return errors.New("the option Origin is not valid text")
	}
	if o.ExpireAfter > 0 && o.ExpireAfter <= o.MaxLag {
		return errors.New("the option ExpireAfter is not above MaxLag, so the channel would expire under its buffered rows")
	}
	return nil
}

// Order compares two tokens as cmp.Compare does, or refuses one that it cannot read.
type Order func(a, b string) (int, error)

// Integers is the [Order] of tokens that are 64-bit decimal integers.
func Integers(a, b string) (int, error) {
	x, err := parseIntegerToken(a)
	if err != nil {
		return 0, err
	}
	y, err := parseIntegerToken(b)
	if err != nil {
		return 0, err
	}
	return cmp.Compare(x, y), nil
}

func parseIntegerToken(token string) (int64, error) {
	n, err := strconv.ParseInt(token, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("a token is not an integer: %w", err)
	}
	return n, nil
}

// reaches reports whether a channel that is at one token has got as far as another.
func (o Order) reaches(at, token string) (bool, error) {
	if token == "" {
		return false, errors.New("the token is empty, and the channel has an Order")
	}
	if at == "" {
		// The channel has reached nothing, but its first token too must be one that the Order can read.
		_, err := o(token, token)
		return false, err
	}
	order, err := o(at, token)
	if err != nil {
		return false, err
	}
	return order >= 0, nil
}
