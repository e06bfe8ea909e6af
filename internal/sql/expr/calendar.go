package expr

import (
	"math/big"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

func calendar() map[string]Function {
	family := map[string]Function{
		"DATEADD": {least: 3, most: 3, datePart: true, bind: func(c *call) term {
			return c.shift(c.temporal(2), c.partName(), c.as(1, types.Int))
		}},
		"DATEDIFF": {least: 3, most: 3, datePart: true, bind: func(c *call) term {
			return c.difference(c.partName(), c.temporal(1), c.temporal(2))
		}},
		"DATE_TRUNC":       {least: 2, most: 2, datePart: true, bind: (*call).dateTrunc},
		"DATE_PART":        {least: 2, most: 2, datePart: true, bind: func(c *call) term { return c.extract(c.partName(), c.temporal(1)) }},
		"DATE_FROM_PARTS":  plain(types.Of(types.Date), 3, dateFromParts, types.Int, types.Int, types.Int),
		"CONVERT_TIMEZONE": {least: 2, most: 3, bind: (*call).convertTimezone},
		"INTERVAL": {most: -1, bind: func(c *call) term {
			return c.refuse(syntax.CodeTypes, "it can only be added to a date or a time, or taken from one")
		}},
	}
	for name := range strings.FieldsSeq(`YEAR QUARTER MONTH WEEK WEEKOFYEAR WEEKISO DAY DAYOFMONTH DAYOFWEEK DAYOFWEEKISO DAYOFYEAR
		HOUR MINUTE SECOND`) {
		family[name] = Function{least: 1, most: 1, bind: func(c *call) term { return c.extract(name, c.temporal(0)) }}
	}
	return withAliases(family, map[string]string{
		"TIMEADD": "DATEADD", "TIMESTAMPADD": "DATEADD", "TIMEDIFF": "DATEDIFF", "TIMESTAMPDIFF": "DATEDIFF", "EXTRACT": "DATE_PART",
		"DATEFROMPARTS": "DATE_FROM_PARTS",
	})
}

func (c *call) partName() string { return string(c.constant(0, types.Varchar).Text) }

// temporal returns an argument as a date, a time or a timestamp.
func (c *call) temporal(i int) term {
	switch k := c.args[i].Kind; {
	case isCalendar(k) || k == types.Time:
		return c.args[i]
	case k != 0 && k != types.Varchar && k != types.Variant:
		c.failf(syntax.CodeTypes, "argument %d must be a date or a time, and is %s", i+1, k)
	}
	return c.as(i, types.TimestampNTZ)
}

// moments returns how a term's values read on the clock.
func (c *call) moments(t term) func(column.Value) time.Time {
	zone := c.zone()
	return func(v column.Value) time.Time { return v.Clock(t.Kind, zone) }
}

func errYears() *types.Error {
	return types.Errorf(syntax.CodeOverflow, "the result is outside the years 1 to 9999")
}

// momentValue is the inverse of moments. A TIME goes round the clock.
func momentValue(k types.Kind, t time.Time) (column.Value, *types.Error) {
	switch {
	case k == types.Time:
		return column.Value{Int: wallMicros(t) - dayOf(t)*microsPerDay, Extra: types.ExtraOf(k, t)}, nil
	case t.Year() < 1 || t.Year() > 9999:
		return null, errYears()
	case k == types.Date:
		return column.Value{Int: dayOf(t)}, nil
	case k == types.TimestampNTZ:
		return column.Value{Int: wallMicros(t), Extra: types.ExtraOf(k, t)}, nil
	default:
		return column.InstantValue(k, t), nil
	}
}

func (c *call) shift(x term, unit string, n term) term {
	p, moment, k := c.unit(unit, x.Kind), c.moments(x), x.Kind
	if k == types.Date && p.span != 0 {
		k = types.TimestampNTZ
	}
	result := types.Of(k)
	if x.HasNanos() || p.span == time.Nanosecond {
		result = types.Finest(k)
	}
	return c.strict(result, func(r *row) (column.Value, *types.Error) {
		t, ok := p.add(moment(r.args[0]), r.args[1].Int)
		if !ok {
			return null, errYears()
		}
		return momentValue(k, t)
	}, x, n)
}

func (c *call) dateTrunc() term {
	x := c.temporal(1)
	p, moment := c.unit(c.partName(), x.Kind), c.moments(x)
	return c.strict(x.Type, func(r *row) (column.Value, *types.Error) { return momentValue(x.Kind, p.truncate(moment(r.args[0]))) }, x)
}

// dateFromParts carries a month or a day that is out of range, so day 0 is the last of the month before.
func dateFromParts(r *row) (column.Value, *types.Error) {
	for _, part := range r.args {
		if magnitude(part.Int) > farthest {
			return null, errYears()
		}
	}
	year, month, day := r.args[0].Int, r.args[1].Int, r.args[2].Int
	return momentValue(types.Date, time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC))
}

func (c *call) difference(unit string, from, to term) term {
	t, args := c.unified(from, to)
	p, start, end := c.unit(unit, t.Kind), c.moments(args[0]), c.moments(args[1])
	return c.strict(integer, func(r *row) (column.Value, *types.Error) {
		n, ok := p.between(start(r.args[0]), end(r.args[1]))
		if !ok {
			return null, types.Errorf(syntax.CodeOverflow, "the difference is too many nanoseconds for an INT")
		}
		return column.Value{Int: n}, nil
	}, args...)
}

func (c *call) extract(name string, x term) term {
	moment := c.moments(x)
	if digits, ok := epochParts[strings.ToUpper(name)]; ok && x.Kind != types.Time {
		perSecond := powerOfTen(digits)
		return c.strict(integer, func(r *row) (column.Value, *types.Error) {
			t := moment(r.args[0])
			n := big.NewInt(t.Unix())
			return bigValue(integer, n.Add(n.Mul(n, perSecond.long), big.NewInt(int64(t.Nanosecond())*perSecond.short/1e9)))
		}, x)
	}
	p := c.part(name, x.Kind)
	return c.strict(integer, func(r *row) (column.Value, *types.Error) {
		return column.Value{Int: int64(p.of(moment(r.args[0])))}, nil
	}, x)
}
