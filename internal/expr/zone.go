package expr

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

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

func (b *binder) zoneOf(t term) *time.Location { return cmp.Or(t.location, b.zone()) }

// severalZones is the location of a term whose rows are not all in one. It has
// instants, and no clock to read them on.
var severalZones = time.FixedZone("", 0)

var errSeveralZones = errors.New("the branches are in several time zones, and a value keeps none; " +
	"cast each branch to TIMESTAMP_NTZ for its clock, or to TIMESTAMP_LTZ for its instant")

// inZoneOf gives a result the zone of the terms that it is chosen from.
func (b *binder) inZoneOf(branches []term, result term) term {
	var zone *time.Location
	for _, t := range branches {
		switch {
		case !result.Kind.IsZoned() || t.constant != nil && t.constant.Null:
		case zone == nil:
			zone = b.zoneOf(t)
		case zone.String() != b.zoneOf(t).String():
			zone = severalZones
		}
	}
	result.location = zone
	return result
}

func (c *call) convertTimezone() term {
	if len(c.args) == 2 {
		// A value keeps no offset, so the term does.
		zone, err := zoneNamed(string(c.constant(0, types.Varchar).Text))
		if err != nil {
			return c.refuse(CodeArgument, "%w", err)
		}
		instant := c.as(1, types.TimestampTZ)
		instant.location = zone
		return instant
	}
	args := c.converted(types.Varchar, types.Varchar, types.TimestampNTZ)
	source, target := prepare(c, args[0], zoneNamed), prepare(c, args[1], zoneNamed)
	return c.strict(args[2].Type, func(r *row) (Value, *types.Error) {
		from, errFrom := source(r.args[0])
		to, errTo := target(r.args[1])
		if err := cmp.Or(errFrom, errTo); err != nil {
			return null, err
		}
		return momentValue(types.TimestampNTZ, whenClockShows(time.UnixMicro(r.args[2].Int), from).In(to))
	}, args...)
}
