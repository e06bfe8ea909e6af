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
	written, err := SplitName(text)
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

// NamePart is one part of a name, as it was written. It may be empty.
type NamePart struct {
	Text   string // without its quotes
	Quoted bool
}

// SplitName cuts a name at its dots. Only a dot, and a quote that starts a part,
// have a meaning: spaces and all else belong to the name.
func SplitName(text string) (parts []NamePart, err error) {
	for rest, more := text, true; more; {
		part := NamePart{Quoted: strings.HasPrefix(rest, `"`)}
		var ok bool
		part.Text, rest, more, ok = cutPart(rest)
		if !ok {
			return nil, fmt.Errorf("the name %s has a misplaced quote", types.Quote(text))
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func cutPart(text string) (part, rest string, more, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		part, rest, more = strings.Cut(text, ".")
		return part, rest, more, true
	}
	for rest = text; strings.HasPrefix(rest, `"`); {
		var piece string
		if piece, rest, ok = strings.Cut(rest[1:], `"`); !ok {
			return "", "", false, false
		}
		part += `"` + piece
	}
	rest, more = strings.CutPrefix(rest, ".")
	return part[1:], rest, more, more || rest == ""
}

// String gives the shortest text that ParseName reads as n.
func (n Name) String() string {
	parts := n.parts()
	if len(parts) == 3 && types.Fold(n.Database) == DefaultDatabase {
		if parts = parts[1:]; types.Fold(n.Schema) == DefaultSchema {
			parts = parts[1:]
		}
	}
	return join(parts)
}

// Full gives all three parts.
func (n Name) Full() string { return join(n.parts()) }

func (n Name) parts() []string {
	return slices.DeleteFunc([]string{n.Database, n.Schema, n.Object}, func(part string) bool { return part == "" })
}

func join(parts []string) string {
	for i, part := range parts {
		if strings.ContainsAny(part, "./") || strings.ContainsAny(part[:1], `"@%~`) {
			parts[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
		}
	}
	return strings.Join(parts, ".")
}
