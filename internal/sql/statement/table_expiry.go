package statement

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/sql/syntax"
)

// The options of row expiry, which Snowflake lacks.
const (
	expireBy    = "EXPIRE_BY"
	expireAfter = "EXPIRE_AFTER"
)

const spanAdvice = "a whole number of days, hours, minutes or seconds, above zero, such as '30 days'"

// spanUnits are the units of a span, longest first. Months and years have no fixed length.
var spanUnits = []struct {
	name   string
	length time.Duration
}{
	{"day", 24 * time.Hour},
	{"hour", time.Hour},
	{"minute", time.Minute},
	{"second", time.Second},
	{"millisecond", time.Millisecond},
	{"microsecond", time.Microsecond},
	{"nanosecond", time.Nanosecond},
}

// setExpiry applies the two options. One that is not given keeps its value.
func (ts tableStatements) setExpiry(d *change.Draft, o *options) error {
	by, after := o.take(expireBy), o.take(expireAfter)
	given := cmp.Or(by, after)
	if given == nil {
		return nil
	}
	if err := ts.session.noteExtension(given.Place, given.name); err != nil {
		return err
	}
	current := d.Options()
	column, span := o.text(expireBy, current.ExpireBy), current.ExpireAfter
	if after != nil {
		span = parseSpan(after.text)
		if span == 0 {
			o.refuse(after, spanAdvice)
		}
	}
	if o.err != nil {
		return o.err
	}
	if err := d.SetExpiry(column, span); err != nil {
		return given.Errorf(syntax.CodeOptionValue, "%v", inSQL(err))
	}
	return nil
}

// unsetExpiry removes both options if either is named.
func (ts tableStatements) unsetExpiry(d *change.Draft, o *options) error {
	by, after := o.take(expireBy), o.take(expireAfter)
	given := cmp.Or(by, after)
	if given == nil {
		return nil
	}
	if err := ts.session.noteExtension(given.Place, given.name); err != nil {
		return err
	}
	return d.SetExpiry("", 0)
}

// parseSpan reads text such as "30 days". It returns zero for any other text.
func parseSpan(text string) time.Duration {
	words := strings.Fields(strings.ToLower(text))
	if len(words) != 2 {
		return 0
	}
	count, err := strconv.ParseInt(words[0], 10, 64)
	if err != nil || count < 0 {
		return 0
	}
	for _, unit := range spanUnits {
		if unit.name == strings.TrimSuffix(words[1], "s") && count <= math.MaxInt64/int64(unit.length) {
			return time.Duration(count) * unit.length
		}
	}
	return 0
}

// formatSpan writes a span in the longest unit that divides it.
func formatSpan(span time.Duration) string {
	units := spanUnits
	for span%units[0].length != 0 {
		units = units[1:]
	}
	if span == units[0].length {
		return "1 " + units[0].name
	}
	return fmt.Sprintf("%d %ss", int64(span/units[0].length), units[0].name)
}
