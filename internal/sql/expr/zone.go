package expr

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// zones keeps those that have been loaded, since rows may each name one.
var zones sync.Map

func zoneNamed(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	// The host's own zone is none, and a path has endless spellings.
	if err != nil || name == "" || name == "Local" || strings.Contains(name, ".") || strings.Contains(name, "//") {
		return nil, fmt.Errorf("there is no time zone %s; give a name such as Europe/Paris", types.Quote(name))
	}
	zones.Store(name, zone)
	return zone, nil
}

// rezoned returns the instants of a zoned term as another zoned type, which has no fewer digits.
func (b *binder) rezoned(from term, to types.Type) term {
	zone := b.zone()
	return b.folded(new(call).varying(to, func(r *row) (column.Value, *types.Error) {
		if r.args[0].Null {
			return null, nil
		}
		return column.InstantValue(to.Kind, r.args[0].Clock(from.Kind, zone)), nil
	}, from), from)
}

func (c *call) atZone() term {
	name, instant := c.as(0, types.Varchar), c.as(1, types.TimestampTZ)
	if c.args[1].Kind.IsTimestamp() {
		instant = c.to(c.args[1], types.Type{Kind: types.TimestampTZ, Precision: c.args[1].Precision}, 0)
	}
	target := prepare(c, name, zoneNamed)
	return c.strict(instant.Type, func(r *row) (column.Value, *types.Error) {
		zone, err := target(r.args[0])
		if err != nil {
			return null, err
		}
		return column.InstantValue(types.TimestampTZ, r.args[1].Clock(types.TimestampTZ, nil).In(zone)), nil
	}, name, instant)
}

func (c *call) convertTimezone() term {
	if len(c.args) == 2 {
		return c.atZone()
	}
	args := c.converted(types.Varchar, types.Varchar, types.TimestampNTZ)
	source, target := prepare(c, args[0], zoneNamed), prepare(c, args[1], zoneNamed)
	return c.strict(args[2].Type, func(r *row) (column.Value, *types.Error) {
		from, errFrom := source(r.args[0])
		to, errTo := target(r.args[1])
		if err := cmp.Or(errFrom, errTo); err != nil {
			return null, err
		}
		return momentValue(types.TimestampNTZ, whenClockShows(r.args[2].Clock(types.TimestampNTZ, nil), from).In(to))
	}, args...)
}
