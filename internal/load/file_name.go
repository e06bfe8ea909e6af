package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// NameOf returns the METADATA$FILENAME of a path, which need not be UTF-8.
func NameOf(path string) string { return strings.ToValidUTF8(path, "\ufffd") }

// FileNameColumn returns the first column that gets each row's METADATA$FILENAME whole and unchanged.
func (p *Plan) FileNameColumn() (types.Column, error) {
	refusal := fmt.Errorf("no VARCHAR column is loaded unchanged from %s; add one to IncludeMetadata or Select", FileName)
	for i, c := range p.columns {
		if c.Type.Kind != types.Varchar || !slices.Contains(p.fileNameColumns, i) {
			continue
		}
		if p.spec.Truncate && c.Type.Length < types.DefaultVarchar {
			refusal = fmt.Errorf("TruncateColumns could cut %s in column %q, which is %s; give the column no length", FileName, c.Name, c.Type)
			continue
		}
		return c, nil
	}
	return types.Column{}, refusal
}

// isFileName reports whether an expression is METADATA$FILENAME, perhaps cast to text of any length.
func isFileName(n *syntax.Node) bool {
	if n.Op == syntax.CastTo && n.Type == types.Of(types.Varchar) {
		return isFileName(n.Args[0])
	}
	return n.Op == syntax.Column && types.Fold(n.Name) == FileName
}
