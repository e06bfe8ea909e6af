package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/load"
)

// Streaming is the [Copy.From] of a pipe that takes rows from channels, and has
// no stage and no queue. Each row is $1 in Select. A channel names the pipe in
// its options. Beside Into, the Copy may have Columns, Select, Match,
// TruncateColumns, TimeZone and AnyEpoch, and its OnError is always Continue.
const Streaming = "TABLE(DATA_SOURCE(TYPE => 'STREAMING'))"

func (c Copy) isStreaming() bool { return c.From == Streaming }

func streamingSettings(c Copy, o Options) (settings, error) {
	c.OnError = OnError(strings.ToUpper(string(cmp.Or(c.OnError, Continue))))
	s := settings{Copy: c, Options: o}
	refused := s.fields()
	maps.DeleteFunc(refused, func(name string, _ any) bool {
		return strings.HasPrefix(name, "Format.") || name == "Format" && c.Format == nil || name == "OnError" && c.OnError == Continue ||
			slices.Contains([]string{"Into", "From", "Columns", "Select", "Match", "TruncateColumns", "TimeZone", "AnyEpoch"}, name)
	})
	if len(refused) > 0 {
		return s, fmt.Errorf("a streaming pipe reads no files and keeps each bad row, so it cannot have %s", strings.Join(slices.Sorted(maps.Keys(refused)), ", "))
	}
	return s, s.checkTexts()
}

func (v *view) makeStreamPlan(ctx context.Context) error {
	state, err := v.lake.Catalog.State(ctx, v.table)
	if err == nil {
		v.plan, err = load.NewStreamPlan(v.lake, state, v.streamSpec())
	}
	return err
}

func (b *bound) streamSpec() load.Spec {
	return load.Spec{Columns: b.Columns, Select: b.Select, Match: b.Match, Truncate: b.TruncateColumns, Location: b.spec.Location, AnyEpoch: b.AnyEpoch}
}

// fileView is view for what only a pipe of files can do.
func (p *Pipe) fileView(ctx context.Context) (*view, error) {
	v, err := p.view(ctx)
	if err == nil && v.isStreaming() {
		return nil, p.wrap(errors.New("it is a streaming pipe, which has no files: its rows come from channels that name it in their options"))
	}
	return v, err
}

// StreamSpec serves package channel. It returns a streaming pipe as it is now,
// and what it does with rows, if it is running and loads that table.
func (inside) StreamSpec(ctx context.Context, l *lake.Lake, stored catalog.Pipe, into catalog.Table) (*catalog.Pipe, load.Spec, error) {
	state, err := l.Catalog.PipeState(ctx, stored)
	if err != nil {
		return nil, load.Spec{}, err
	}
	s, err := decodeSettings(state.Pipe)
	b := &bound{Copy: s.Copy, lake: l}
	if err == nil {
		err = cmp.Or(b.check(ctx), b.findTable(ctx))
	}
	switch {
	case err != nil:
	case !b.isStreaming():
		err = errors.New("it loads files, and a channel needs one whose Copy is from pipe.Streaming")
	case b.table.ID != into.ID:
		err = fmt.Errorf("it loads table %q, not %q", b.table.Name, into.Name)
	case !state.PausedAt.IsZero():
		err = &halt{state: Paused}
	}
	if err != nil {
		return nil, load.Spec{}, fmt.Errorf("pipe %q: %w", stored.Name, err)
	}
	return &state.Pipe, b.streamSpec(), nil
}
