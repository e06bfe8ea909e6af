package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/types"
)

// A name with fewer than three parts is in these.
const (
	DefaultDatabase = "PENSTOCK"
	DefaultSchema   = "PUBLIC"
)

// Name is the full name of an object. That of a schema has no Schema, and that
// of a database or an integration has only an Object.
type Name struct{ Database, Schema, Object string }

// ParseName reads up to three parts with dots between them. A part in double
// quotes may hold dots, and quotes if they are doubled.
func ParseName(text string) (Name, error) {
	written, err := types.SplitName(text)
	if err != nil {
		return Name{}, err
	}
	var parts []string
	for _, part := range written {
		if err := types.CheckName(part.Text); err != nil {
			return Name{}, fmt.Errorf("in %s, %w", types.Quote(text), err)
		}
		parts = append(parts, part.Text)
	}
	switch len(parts) {
	case 1:
		return Name{DefaultDatabase, DefaultSchema, parts[0]}, nil
	case 2:
		return Name{DefaultDatabase, parts[0], parts[1]}, nil
	case 3:
		return Name{parts[0], parts[1], parts[2]}, nil
	default:
		return Name{}, fmt.Errorf("the name %s has more than three parts", types.Quote(text))
	}
}

// String gives the shortest text that ParseName reads as n.
func (n Name) String() string {
	parts := n.parts()
	switch {
	case len(parts) < 3 || types.Fold(n.Database) != DefaultDatabase:
		return joinName(parts)
	case types.Fold(n.Schema) != DefaultSchema:
		return joinName(parts[1:])
	default:
		return joinName(parts[2:])
	}
}

// Full gives all three parts.
func (n Name) Full() string { return joinName(n.parts()) }

func (n Name) parts() []string {
	return slices.DeleteFunc([]string{n.Database, n.Schema, n.Object}, func(part string) bool { return part == "" })
}

func joinName(parts []string) string {
	for i, part := range parts {
		if needsQuotes(part) {
			parts[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
		}
	}
	return strings.Join(parts, ".")
}

// needsQuotes reports whether a part has a character with a meaning in a name, or in a reference to a stage.
func needsQuotes(part string) bool {
	return strings.ContainsAny(part, "./") || strings.ContainsAny(part[:1], `"@%~`)
}
