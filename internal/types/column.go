package types

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
)

// MaxColumns limits the columns of a table and the fields of a CSV record.
const MaxColumns = 16384

const maxNameLength = 255

// Column is a checked column definition.
type Column struct {
	ID       int      `json:"id"` // the Iceberg field id, never reused within a table
	Name     string   `json:"name"`
	Type     Type     `json:"type"`
	NotNull  bool     `json:"notNull,omitempty"`
	Default  string   `json:"default,omitempty"` // SQL text
	Identity Identity `json:"identity,omitzero"`
	Exact    bool     `json:"exact,omitempty"`
	// Initial is the literal that data files which lack the column have for it.
	Initial   string     `json:"initial,omitempty"`
	Evolution *Evolution `json:"evolution,omitempty"`
	Comment   string     `json:"comment,omitempty"`
	// Formers are the field ids that the column had before, oldest first.
	Formers []Former `json:"formers,omitempty"`
	// Widenings are those that loads made, oldest first.
	Widenings []*Evolution `json:"widenings,omitempty"`
	// Places has the column's position, from 1, in each additive declaration on record, or 0 if that leaves it out.
	Places []int `json:"places,omitempty"`
	// FormerNames are those that it had before it was renamed, which rejects may still use.
	FormerNames []string `json:"formerNames,omitempty"`
	// FromVersion1 says that format version 1 stored the column, and so less of its declaration.
	FromVersion1 bool `json:"fromVersion1,omitempty"`
}

// Identity is an AUTOINCREMENT, or none if it is zero.
type Identity struct {
	Start int64 `json:"start"`
	Step  int64 `json:"step"`
}

// Evolution is how a load changed a column. table.Evolution documents the fields.
type Evolution struct {
	Added   bool      `json:"added,omitempty"` // or else it was widened, or lost its NOT NULL
	From    Type      `json:"from,omitzero"`   // zero unless it was widened
	To      Type      `json:"to,omitzero"`
	Time    time.Time `json:"time"`
	LoadID  string    `json:"loadId"`
	Pipe    string    `json:"pipe,omitempty"`
	File    string    `json:"file,omitempty"`
	Channel string    `json:"channel,omitempty"`
}

// WasAdded reports whether a load added the column.
func (c Column) WasAdded() bool { return c.Evolution != nil && c.Evolution.Added }

// HasDefault reports whether a row that leaves the column out gets a default or a number.
func (c Column) HasDefault() bool { return c.Default != "" || c.Identity.Step != 0 }

// Named returns the columns of those names, or all of them if there is no name.
func Named(all []Column, names []string) ([]Column, error) {
	if len(names) == 0 {
		return all, nil
	}
	positions, err := Pick(all, names)
	columns := make([]Column, len(positions))
	for i, at := range positions {
		columns[i] = all[at]
	}
	return columns, err
}

// Fold returns the key under which names are compared without regard to case.
func Fold(name string) string { return strings.ToUpper(name) }

// CheckName refuses what cannot name a column or a catalog object.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("a name is empty")
	case !utf8.ValidString(name) || strings.ContainsRune(name, 0):
		return fmt.Errorf("the name %s is not valid text", Quote(name))
	case utf8.RuneCountInString(name) > maxNameLength:
		return fmt.Errorf("the name %s is over the limit of %d characters", Quote(name), maxNameLength)
	}
	return nil
}

// CheckColumns refuses an empty or over-long list, and bad or repeated names.
func CheckColumns(columns []Column) error {
	if len(columns) == 0 {
		return errors.New("no columns are given")
	}
	if len(columns) > MaxColumns {
		return fmt.Errorf("%d columns are over the column count limit of %d", len(columns), MaxColumns)
	}
	seen := make(map[string]bool, len(columns))
	for i, c := range columns {
		if err := CheckName(c.Name); err != nil {
			return fmt.Errorf("column %d: %w", i+1, err)
		}
		if seen[Fold(c.Name)] {
			return fmt.Errorf("column %q is given twice", c.Name)
		}
		seen[Fold(c.Name)] = true
	}
	return nil
}

// Pick returns the position of each named column, without regard to case.
func Pick(columns []Column, names []string) ([]int, error) {
	byName := make(map[string]int, len(columns))
	for i, c := range columns {
		byName[Fold(c.Name)] = i
	}
	picked := make([]int, len(names))
	taken := make([]bool, len(columns))
	for n, name := range names {
		i, ok := byName[Fold(name)]
		if !ok {
			return nil, fmt.Errorf("there is no column %q", name)
		}
		if taken[i] {
			return nil, fmt.Errorf("column %q is given twice", name)
		}
		picked[n], taken[i] = i, true
	}
	return picked, nil
}

// Arrow returns the type that holds t in a record.
func (t Type) Arrow() arrow.DataType {
	switch t.Kind {
	case Int:
		return arrow.PrimitiveTypes.Int64
	case Number:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case Float:
		return arrow.PrimitiveTypes.Float64
	case Boolean:
		return arrow.FixedWidthTypes.Boolean
	case Binary:
		return arrow.BinaryTypes.Binary
	case Date:
		return arrow.FixedWidthTypes.Date32
	case Time:
		return arrow.FixedWidthTypes.Time64us
	case TimestampNTZ:
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case TimestampLTZ, TimestampTZ:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	default:
		return arrow.BinaryTypes.String
	}
}

// Schema returns the Arrow schema of the columns. Each field's metadata has
// the declared type, since Arrow's own types do not tell VARIANT from VARCHAR.
func Schema(columns []Column) *arrow.Schema {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		keys, values := []string{typeKey}, []string{c.Type.String()}
		if c.ID > 0 {
			keys, values = append(keys, "PARQUET:field_id"), append(values, strconv.Itoa(c.ID))
		}
		fields[i] = arrow.Field{Name: c.Name, Type: c.Type.Arrow(), Nullable: !c.NotNull, Metadata: arrow.NewMetadata(keys, values)}
	}
	return arrow.NewSchema(fields, nil)
}

const typeKey = "penstock:type"

// Declared returns the type of a field that Schema made, or else the zero Type.
func Declared(field arrow.Field) Type {
	declared, _ := field.Metadata.GetValue(typeKey)
	t, _ := Parse(declared)
	return t
}

// KindOf returns the declared kind of a field that Schema made, or else 0.
func KindOf(field arrow.Field) Kind { return Declared(field).Kind }
