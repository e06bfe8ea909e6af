package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/infer"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// ErrRenamed refuses a replay that would load its rows without a value, and then forget that value.
var ErrRenamed = errors.New("they have a field under a column's former name, which matching by name would leave out")

// checkFormerNames looks at the rejects only if a column has been renamed, and the plan drops unknown fields.
func (s *replaySource) checkFormerNames(ctx context.Context, p *Plan) error {
	if p.spec.Match != format.ByName && p.spec.Match != format.ByExactName {
		return nil
	}
	formers := p.unusedFormerNames()
	if len(formers) == 0 {
		return nil
	}
	share, err := p.lake.Budget.Reserve(ctx, parseReserve)
	if err != nil {
		return err
	}
	defer share.Close()
	return s.eachPart(ctx, p, func(part *replayPart) error {
		return part.withSource(ctx, p, func(source parse.Source) error {
			seen, err := p.parser.Survey(ctx, source, share)
			if _, isData := errors.AsType[*parse.Reject](err); err != nil && !isData {
				return err
			}
			return refuseAny(formers, seen)
		})
	})
}

// unusedFormerNames leaves out the names that a column has now.
func (p *Plan) unusedFormerNames() (names []string) {
	for _, c := range p.columns {
		names = append(names, c.FormerNames...)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(p.columns, func(c types.Column) bool { return p.isNameOf(name, c) })
	})
}

func refuseAny(names []string, seen *infer.Survey) error {
	for _, name := range names {
		if seen.Find(name) != nil {
			return fmt.Errorf("%w; give the column the name %s again for the replay", ErrRenamed, types.Quote(name))
		}
	}
	return nil
}
