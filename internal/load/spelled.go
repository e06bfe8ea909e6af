package load

import (
	"errors"
	"fmt"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/types"
)

// checkSpelledColumns refuses a per-column option of the format that would have no
// effect. The column may be one that evolution will add, or whose field is left out.
func (p *Plan) checkSpelledColumns() error {
	names := p.traits.SpelledColumns
	if len(names) > 0 && p.transform != nil {
		return errors.New("the options ColumnDateOrder and ColumnNumbers cannot go with a transformation; convert each field with a format model")
	}
	if p.mayEvolve() || p.spec.Match == format.ByName || p.spec.Match == format.ByExactName {
		return nil
	}
	for _, name := range names {
		if _, err := types.Pick(p.columns, []string{name}); err != nil {
			return fmt.Errorf("ColumnDateOrder or ColumnNumbers: %w", err)
		}
	}
	return nil
}
