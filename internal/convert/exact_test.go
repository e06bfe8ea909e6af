package convert

import (
	"strings"
	"testing"
	"time"
)

func TestExactRefusesWhatTheTypeWouldChange(t *testing.T) {
	for _, c := range []struct{ declared, kept, changed, cause string }{
		{"INT", "2.0", "2.5", "fraction would be rounded"},
		{"INT", "0", "007", "leading zeros"},
		{"INT", "-15551234", "+15551234", "plus sign"},
		{"NUMBER(38,9)", "0.5000000000", "0.000000000123", "rounded to 9 digits"},
		{"NUMBER(5,2)", "0.50", "00.5", "leading zeros"},
		{"FLOAT", "9007199254740992", "9007199254740993", "cannot hold all its digits"},
		{"FLOAT", "0.30000000000000004", "0.3000000000000000000001", "cannot hold all its digits"},
		{"FLOAT", "5e-324", "1e-400", "cannot hold all its digits"},
		{"FLOAT", "-inf", "01.5", "leading zeros"},
		{"FLOAT", "+Inf", "+1.5", "plus sign"},
		{"FLOAT", "+NaN", "+.5", "plus sign"},
		{"DATE", "2026-01-02 00:00:00", "2026-01-02 13:45:00", "time of day"},
		{"DATE", "2026-01-02", "2026-01-02T00:00:00+02:00", "offset from UTC would be dropped"},
		{"TIME", "10:00:00.123456000", "10:00:00.1234567", "cut to 6 digits"},
		{"TIME(9)", "10:00:00.123456789", "10:00:00+02:00", "offset from UTC would be dropped"},
		{"TIMESTAMP_NTZ", "2026-01-01", "2026-01-01T10:00:00-08:00", "offset from UTC would be dropped"},
		{"TIMESTAMP_NTZ", "1700000000", "2026-01-01T10:00:00Z", "offset from UTC would be dropped"},
		{"TIMESTAMP_NTZ(3)", "2026-01-01 10:00:00.123", "2026-01-01 10:00:00.1234", "cut to 3 digits"},
		{"TIMESTAMP_TZ", "2026-01-01T10:00:00-08:00", "2026-01-01 10:00:00", "no offset"},
		{"TIMESTAMP_LTZ", "2026-01-01T10:00:00-08:00", "2026-01-01T10:00:00.0000001Z", "cut to 6 digits"},
	} {
		exact, declared := converter(t, c.declared, Options{Exact: true}), converter(t, c.declared, Options{})
		if got, want := load(t, exact, c.kept), load(t, declared, c.kept); got != want || exact.Explain([]byte(c.kept)) != nil {
			t.Errorf("%s of %s is %s, want %s", c.declared, c.kept, got, want)
		}
		err := exact.Explain([]byte(c.changed))
		if err == nil || !strings.Contains(err.Message, c.cause) || load(t, exact, c.changed) != err.Code {
			t.Errorf("%s of %s: got %v, want a refusal with %q", c.declared, c.changed, err, c.cause)
		}
		if err := declared.Explain([]byte(c.changed)); err != nil {
			t.Errorf("a column that is not Exact refuses too: %v", err)
		}
	}
}

func TestANamedZoneGivesAnExactColumnItsOffset(t *testing.T) {
	expect(t, "TIMESTAMP_TZ", Options{Exact: true, Location: time.FixedZone("", 3600)}, "2026-01-01 10:00:00", "2026-01-01 09:00:00")
}
