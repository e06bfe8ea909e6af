package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/stage"
)

// resolvedCopy is a bulk COPY that is ready to run: its options are checked, its
// table and stage are found, and its load is planned.
type resolvedCopy struct {
	lake     *lake.Lake
	copy     Copy
	compiled compiledOptions
	table    catalog.Table
	stage    *stage.Stage
	plan     *load.Plan
	deletion *change.Deletion // nil without DeleteWhere
}

// withCopy resolves a Copy and runs work on it. An error names the Copy's table.
func (e *engine) withCopy(ctx context.Context, c Copy, work func(context.Context, *resolvedCopy) error) error {
	err := e.whileOpen(ctx, func(ctx context.Context) error {
		resolved, err := e.resolveCopy(ctx, c)
		if err != nil {
			return err
		}
		return work(ctx, resolved)
	})
	if err != nil {
		return fmt.Errorf("copy into %q: %w", c.Into, err)
	}
	return nil
}

func (e *engine) resolveCopy(ctx context.Context, c Copy) (*resolvedCopy, error) {
	if c.isStreaming() {
		return nil, errors.New("only a pipe can be from Streaming, since its rows come from channels")
	}
	c, err := e.withDefaultFormat(ctx, c)
	if err != nil {
		return nil, err
	}
	compiled, err := c.compile()
	if err != nil {
		return nil, err
	}
	table, err := findTable(ctx, e.lake, c)
	if err != nil {
		return nil, err
	}
	from, err := findStage(ctx, e.lake, c)
	if err != nil {
		return nil, err
	}
	state, err := e.lake.Catalog.State(ctx, table)
	if err != nil {
		return nil, err
	}
	plan, err := newPlan(ctx, e.lake, state, compiled.spec)
	if err != nil {
		return nil, err
	}
	deletion, err := planDeletion(e.lake, state, c, compiled.spec.Location)
	if err != nil {
		return nil, fmt.Errorf("the option DeleteWhere: %w", err)
	}
	return &resolvedCopy{lake: e.lake, copy: c, compiled: compiled, table: table, stage: from, plan: plan, deletion: deletion}, nil
}

// withDefaultFormat gives a Copy with no format the format of its stage or table, if either has one.
func (e *engine) withDefaultFormat(ctx context.Context, c Copy) (Copy, error) {
	if c.Format != nil {
		return c, nil
	}
	inherited, err := e.statements.DefaultFormat(ctx, c)
	if err != nil {
		return Copy{}, err
	}
	c.Format = inherited
	return c, nil
}

func findTable(ctx context.Context, l *lake.Lake, c Copy) (catalog.Table, error) {
	return lake.Find[catalog.TableDefinition](ctx, l, c.Into)
}

func findStage(ctx context.Context, l *lake.Lake, c Copy) (*stage.Stage, error) {
	tableStage := "%" + c.Into
	name := cmp.Or(c.From, tableStage)
	return l.Access.Stage(ctx, name, c.Access)
}

// newPlan plans a load whose commit checks every definition that was looked up under ctx.
func newPlan(ctx context.Context, l *lake.Lake, state catalog.TableState, spec load.Spec) (*load.Plan, error) {
	spec.Used = catalog.UsedIn(ctx)
	return load.NewPlan(l, state, spec)
}
