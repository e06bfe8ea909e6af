package expr

import (
	"cmp"
	"math/big"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// conversions are the casts that are spelled as functions, each also with TRY_.
func conversions() map[string]Function {
	family := map[string]Function{
		"TO_VARIANT": {least: 1, most: 1, bind: func(c *call) term { return c.as(0, types.Variant) }},
		"TO_OBJECT":  {least: 1, most: 1, bind: func(c *call) term { return c.as(0, types.Object) }},
		"TO_ARRAY":   {least: 1, most: 1, bind: func(c *call) term { return c.to(c.as(0, types.Variant), types.Of(types.Array), 0) }},
		"TO_CHAR":    {least: 1, most: 2, bind: (*call).toChar},
	}
	add := func(name string, most int, k types.Kind, bind func(c *call, t types.Type, mode castMode) term) {
		family["TO_"+name] = Function{least: 1, most: most, bind: func(c *call) term { return bind(c, types.Finest(k), 0) }}
		family["TRY_TO_"+name] = Function{least: 1, most: most, bind: func(c *call) term { return bind(c, types.Finest(k), trying) }}
	}
	add("BOOLEAN", 1, types.Boolean, (*call).toSpelled)
	add("DOUBLE", 2, types.Float, (*call).toNumber)
	for _, name := range []string{"NUMBER", "DECIMAL", "NUMERIC"} {
		add(name, 4, types.Number, (*call).toNumber)
	}
	for _, k := range []types.Kind{types.Binary, types.Date, types.Time, types.TimestampNTZ, types.TimestampLTZ, types.TimestampTZ} {
		add(k.String(), 2, k, (*call).toSpelled)
	}
	return withAliases(family, map[string]string{
		"TO_VARCHAR": "TO_CHAR", "DATE": "TO_DATE", "TIME": "TO_TIME", "TO_TIMESTAMP": "TO_TIMESTAMP_NTZ", "TRY_TO_TIMESTAMP": "TRY_TO_TIMESTAMP_NTZ",
	})
}

// toSpelled reads text by the format in the call, and never by a file's.
func (c *call) toSpelled(t types.Type, mode castMode) term {
	from, o := c.args[0], convert.Options{Location: c.Spelling.Location, StrictEpochs: c.Spelling.StrictEpochs}
	switch {
	case len(c.args) == 2 && t.Kind.IsTimestamp() && isNumeric(c.args[1].Kind):
		return c.fromEpoch(t, mode)
	case len(c.args) == 2:
		if k := from.Kind; isNumeric(k) {
			from = c.as(0, types.Varchar)
		} else if k != 0 && k != types.Varchar && k != types.Variant {
			return c.refuse(syntax.CodeTypes, "a format is for reading text, and the value is %s; TO_CHAR writes by one", k)
		}
		switch format := string(c.constant(1, types.Varchar).Text); t.Kind {
		case types.Binary:
			o.BinaryFormat = format
		case types.Date:
			o.DateFormat = format
		case types.Time:
			o.TimeFormat = format
		default:
			o.TimestampFormat = format
		}
	}
	converted, err := c.castBy(o, c.node.Place, from, t, mode)
	c.err = cmp.Or(c.err, err)
	return converted
}

// fromEpoch reads a count since 1970 whose scale is the digits that are a second's fraction.
func (c *call) fromEpoch(t types.Type, mode castMode) term {
	count := c.to(c.args[0], numberType(types.MaxPrecision, types.MaxTimePrecision), mode)
	unit := powerOfTen(c.bound(1, "scale", 0, types.MaxTimePrecision)).long
	zone := time.UTC
	if t.Kind == types.TimestampTZ {
		zone = c.zone()
	}
	return c.strict(t, tried(mode, func(r *row) (column.Value, *types.Error) {
		at, ok := sinceEpoch(new(big.Int).Div(r.args[0].Decimal.BigInt(), unit))
		if !ok {
			return null, errYears()
		}
		return momentValue(t.Kind, at.In(zone))
	}), count)
}

// sinceEpoch returns the time that is some nanoseconds after 1970, if microseconds can count it.
func sinceEpoch(nanos *big.Int) (_ time.Time, ok bool) {
	micros, rest := new(big.Int).DivMod(nanos, big.NewInt(1000), new(big.Int))
	return types.NewExtra(0, int(rest.Int64())).Time(micros.Int64()), micros.IsInt64()
}

// tried makes NULL of a function's faults, if the mode says so.
func tried(mode castMode, fn rowFunc) rowFunc {
	if mode&trying == 0 {
		return fn
	}
	return func(r *row) (column.Value, *types.Error) {
		v, err := fn(r)
		v.Null = v.Null || err != nil
		return v, nil
	}
}

// toNumber takes a value, perhaps a format, and then perhaps a precision and a scale.
func (c *call) toNumber(t types.Type, mode castMode) term {
	from, o, next := c.args[0], c.spellingOf(c.args[0]), 1
	if len(c.args) > 1 && (c.args[1].Kind == types.Varchar || t.Kind == types.Float) {
		if m := c.numberModel(1); m != nil {
			from, o = c.strict(varchar, tried(mode, m.read), c.as(0, types.Varchar)), convert.Options{}
		}
		next++
	}
	if len(c.args) > next {
		t.Precision = c.bound(next, "precision", 1, types.MaxPrecision)
	}
	if len(c.args) > next+1 {
		t.Scale = c.bound(next+1, "scale", 0, min(t.Precision, types.MaxScale))
	}
	if len(c.args) > next+2 {
		c.failf(syntax.CodeTypes, "of four arguments the second must be a format")
	}
	converted, err := c.castBy(o, c.node.Place, from, t, mode)
	c.err = cmp.Or(c.err, err)
	return converted
}

func (c *call) toChar() term {
	switch x := c.args[0]; {
	case len(c.args) == 1 || x.Kind == 0:
		return c.as(0, types.Varchar)
	case isNumeric(x.Kind):
		return c.writeNumber(x)
	case x.Kind == types.Binary:
		return c.writeBinary(x)
	case isCalendar(x.Kind) || x.Kind == types.Time:
		format, moment := c.as(1, types.Varchar), c.moments(x)
		model := prepare(c, format, convert.Formatter)
		return c.strict(varchar, bounded(varchar, func(r *row) (column.Value, *types.Error) {
			write, err := model(r.args[1])
			if err != nil {
				return null, err
			}
			return r.text(write(r.buffer, moment(r.args[0])))
		}), x, format)
	default:
		return c.refuse(syntax.CodeTypes, "a format is for a number, a date, a time or BINARY, and the value is %s; cast it first", x.Kind)
	}
}
