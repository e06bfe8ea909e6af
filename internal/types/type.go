// Package types defines column types and the codes of data errors. Parsers,
// data files and the catalog all share them.
package types

import (
	"fmt"
	"strconv"
	"strings"
)

// Kind is a column type without its parameters.
type Kind uint8

// The kinds of column.
const (
	Int Kind = iota + 1
	Number
	Float
	Boolean
	Varchar
	Binary
	Date
	Time
	TimestampNTZ
	TimestampLTZ
	TimestampTZ
	Variant
	Object
	Array
)

// Snowflake's defaults and limits for the parameters of a type.
const (
	MaxPrecision     = 38
	MaxScale         = 37
	MaxTimePrecision = 9
	DefaultVarchar   = 16 << 20
	MaxVarchar       = 128 << 20
	DefaultBinary    = 8 << 20
	MaxBinary        = 64 << 20
)

// DefaultTimePrecision is that of a time or a timestamp that declares none. It is
// what microseconds hold.
const DefaultTimePrecision = 6

// Type is a column type with its parameters filled in.
type Type struct {
	Kind      Kind
	Precision int // digits of a Number; fraction digits of a Time or timestamp
	Scale     int // fraction digits of a Number
	Length    int // characters of a Varchar; bytes of a Binary
}

var kindNames = [...]string{
	Int: "INT", Number: "NUMBER", Float: "FLOAT", Boolean: "BOOLEAN", Varchar: "VARCHAR", Binary: "BINARY",
	Date: "DATE", Time: "TIME", TimestampNTZ: "TIMESTAMP_NTZ", TimestampLTZ: "TIMESTAMP_LTZ",
	TimestampTZ: "TIMESTAMP_TZ", Variant: "VARIANT", Object: "OBJECT", Array: "ARRAY",
}

func (k Kind) String() string { return kindNames[k] }

// IsJSON reports whether values of the kind are JSON text.
func (k Kind) IsJSON() bool { return k == Variant || k == Object || k == Array }

// IsTimestamp reports whether the kind is one of the three timestamps.
func (k Kind) IsTimestamp() bool { return k == TimestampNTZ || k.IsZoned() }

// HasClock reports whether the kind is TIME or a timestamp, which have fractions of a second.
func (k Kind) HasClock() bool { return k == Time || k.IsTimestamp() }

// IsZoned reports whether values of the kind are instants, kept in UTC.
func (k Kind) IsZoned() bool { return k == TimestampLTZ || k == TimestampTZ }

// Of returns the type of that kind with default parameters.
func Of(k Kind) Type {
	t := Type{Kind: k}
	switch {
	case k == Number:
		t.Precision = MaxPrecision
	case k == Varchar:
		t.Length = DefaultVarchar
	case k == Binary:
		t.Length = DefaultBinary
	case k.HasClock():
		t.Precision = DefaultTimePrecision
	}
	return t
}

// Finest is Of, but a time or a timestamp keeps nanoseconds.
func Finest(k Kind) Type {
	if k.HasClock() {
		return Type{Kind: k, Precision: MaxTimePrecision}
	}
	return Of(k)
}

// HasNanos reports whether the type keeps digits beyond the microsecond.
func (t Type) HasNanos() bool { return t.Kind.HasClock() && t.Precision > DefaultTimePrecision }

func named(name string) (Type, bool) {
	switch name {
	case "INTEGER", "BIGINT", "SMALLINT", "TINYINT", "BYTEINT":
		return Of(Int), true
	case "DECIMAL", "DEC", "NUMERIC":
		return Of(Number), true
	case "FLOAT4", "FLOAT8", "DOUBLE", "DOUBLE PRECISION", "REAL":
		return Of(Float), true
	case "BOOL":
		return Of(Boolean), true
	case "STRING", "TEXT", "VARCHAR2", "NVARCHAR", "NVARCHAR2", "CHAR VARYING", "CHARACTER VARYING", "NCHAR VARYING":
		return Of(Varchar), true
	case "CHAR", "CHARACTER", "NCHAR":
		return Type{Kind: Varchar, Length: 1}, true
	case "VARBINARY":
		return Of(Binary), true
	case "TIMESTAMP", "DATETIME", "TIMESTAMPNTZ", "TIMESTAMP WITHOUT TIME ZONE":
		return Of(TimestampNTZ), true
	case "TIMESTAMPLTZ", "TIMESTAMP WITH LOCAL TIME ZONE":
		return Of(TimestampLTZ), true
	case "TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE":
		return Of(TimestampTZ), true
	}
	for k := Int; k <= Array; k++ {
		if name == k.String() {
			return Of(k), true
		}
	}
	return Type{}, false
}

// Parse reads a type as SQL declares it, such as "number(15, 2)".
func Parse(declared string) (Type, error) {
	name, rest, hasArgs := strings.Cut(declared, "(")
	args, suffix, closed := strings.Cut(rest, ")")
	t, ok := named(strings.ToUpper(strings.Join(strings.Fields(name+" "+suffix), " ")))
	if !ok || hasArgs != closed {
		return Type{}, fmt.Errorf("unknown type %q", declared)
	}
	if !hasArgs {
		return t, nil
	}
	if err := t.setParameters(strings.Split(args, ",")); err != nil {
		return Type{}, fmt.Errorf("type %q: %w", declared, err)
	}
	return t, nil
}

func (t *Type) setParameters(args []string) error {
	type parameter struct {
		name     string
		value    *int
		min, max int
	}
	var params []parameter
	switch k := t.Kind; {
	case k == Number:
		params = []parameter{{"precision", &t.Precision, 1, MaxPrecision}, {"scale", &t.Scale, 0, MaxScale}}
	case k == Varchar:
		params = []parameter{{"length", &t.Length, 1, MaxVarchar}}
	case k == Binary:
		params = []parameter{{"length", &t.Length, 1, MaxBinary}}
	case k.HasClock():
		params = []parameter{{"precision", &t.Precision, 0, MaxTimePrecision}}
	}
	if len(args) > len(params) {
		return fmt.Errorf("too many parameters for %s", t.Kind)
	}
	for i, arg := range args {
		p := params[i]
		n, err := strconv.Atoi(strings.TrimSpace(arg))
		if err != nil || n < p.min || n > p.max {
			return fmt.Errorf("the %s must be from %d to %d", p.name, p.min, p.max)
		}
		*p.value = n
	}
	if t.Scale > t.Precision {
		return fmt.Errorf("the scale %d is above the precision %d", t.Scale, t.Precision)
	}
	return nil
}

// String gives the one spelling of the type that Parse reads back.
func (t Type) String() string {
	switch {
	case t.Kind == Number:
		return fmt.Sprintf("NUMBER(%d,%d)", t.Precision, t.Scale)
	case t == Of(t.Kind):
		return t.Kind.String()
	default:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Length+t.Precision)
	}
}

// MarshalText stores a type by its name, so that kinds can be renumbered.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = Parse(string(text))
	return err
}
