package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// bound is a Copy that has been checked, with its names resolved.
type bound struct {
	Copy
	lake     *lake.Lake
	table    catalog.Table
	from     *stage.Stage
	pattern  *regexp.Regexp
	spec     load.Spec
	plan     *load.Plan
	deletion *change.Deletion // nil without DeleteWhere
}

// with runs work on the bound Copy.
func (e *engine) with(ctx context.Context, c Copy, work func(context.Context, *bound) error) error {
	err := e.during(ctx, func(ctx context.Context) error {
		b, err := e.bind(ctx, c)
		if err != nil {
			return err
		}
		return work(ctx, b)
	})
	if err != nil {
		return fmt.Errorf("copy into %q: %w", c.Into, err)
	}
	return nil
}

// during runs work under a context that closing the DB cancels.
func (e *engine) during(ctx context.Context, work func(context.Context) error) error {
	ctx, end, err := e.lake.Begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	if err = work(ctx); errors.Is(err, context.Canceled) && e.lake.Err() != nil {
		return e.lake.Err()
	}
	return err
}

func (e *engine) bind(ctx context.Context, c Copy) (*bound, error) {
	if c.isStreaming() {
		return nil, errors.New("only a pipe can be from Streaming, since its rows come from channels")
	}
	c, err := e.withDefaultFormat(ctx, c)
	if err != nil {
		return nil, err
	}
	b := &bound{Copy: c, lake: e.lake}
	for _, step := range []func(context.Context) error{b.check, b.findTable, b.findStage, b.makePlan} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// withDefaultFormat gives a Copy that names no format that of its stage or table, if either has one.
func (e *engine) withDefaultFormat(ctx context.Context, c Copy) (_ Copy, err error) {
	if c.Format == nil {
		c.Format, err = e.statements.DefaultFormat(ctx, c)
	}
	return c, err
}

func (b *bound) findTable(ctx context.Context) (err error) {
	b.table, err = lake.Find[catalog.TableDefinition](ctx, b.lake, b.Into)
	return err
}

func (b *bound) findStage(ctx context.Context) (err error) {
	b.from, err = b.lake.Access.Stage(ctx, cmp.Or(b.From, "%"+b.Into), b.Access)
	return err
}

func (b *bound) makePlan(ctx context.Context) error {
	b.spec.Used = catalog.UsedIn(ctx)
	state, err := b.lake.Catalog.State(ctx, b.table)
	if err == nil {
		b.plan, err = load.NewPlan(b.lake, state, b.spec)
	}
	if err == nil {
		err = b.planDeletion(state)
	}
	return err
}

func (b *bound) bulkMetadata() *loadmeta.LoadMetadata {
	return ledgers.New(b.lake, b.table.Ledger(), b.lake.BulkRules)
}

// check refuses what is wrong whatever the table and the stage.
func (b *bound) check(context.Context) error {
	if b.Into == "" {
		return errors.New("the option Into names no table")
	}
	return b.checkOptions()
}

func (b *bound) checkOptions() (err error) {
	switch {
	case len(b.Files) > MaxFiles:
		return fmt.Errorf("the option Files has %d names, over the limit of %d; use Prefix or Pattern", len(b.Files), MaxFiles)
	case b.SizeLimit < 0:
		return fmt.Errorf("the option SizeLimit is %d, below zero", b.SizeLimit)
	}
	if b.pattern, err = compilePattern(b.Pattern); err != nil {
		return err
	}
	if b.spec.OnError, err = load.ParsePolicy(string(b.OnError)); err != nil {
		return err
	}
	spec := &b.spec
	spec.Format, spec.Match, spec.Columns, spec.Truncate = b.Format, b.Match, b.Columns, b.TruncateColumns
	spec.Select, spec.AnyEpoch = b.Select, b.AnyEpoch
	spec.Metadata = make(map[string]string, len(b.IncludeMetadata))
	for name, metadata := range b.IncludeMetadata {
		spec.Metadata[name] = string(metadata)
	}
	if spec.Location, err = time.LoadLocation(b.TimeZone); err != nil {
		return fmt.Errorf("the option TimeZone: %w", err)
	}
	return nil
}
