package statement_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
)

func TestUserFunctions(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{Functions: map[string]any{
		"twice":  func(s string, n int64) (string, error) { return strings.Repeat(s, int(2*n)), nil },
		"absent": func(x *float64) bool { return x == nil },
		"half": func(x float64, wanted bool) *float64 {
			if !wanted {
				return nil
			}
			return new(x / 2)
		},
		"later":   func(at time.Time, hours int64) time.Time { return at.Add(time.Duration(hours) * time.Hour) },
		"raw":     func(b []byte) string { return string(b) },
		"wipe":    func(b []byte) []byte { clear(b); return b },
		"wrap":    func(v json.RawMessage) json.RawMessage { return json.RawMessage(" [" + string(v) + "]\n") },
		"json":    func(s string) json.RawMessage { return json.RawMessage(s) },
		"nothing": func() json.RawMessage { return nil },
		"hash":    func(s string) string { return "own " + s },
		"refuse":  func() (int64, error) { return 0, errors.New("not today") },
	}})
	for expression, want := range map[string]string{
		"Twice('a', '1'), twice(NULL, 1), absent(NULL), absent(1)":         "aa|NULL|true|false",
		"half(3, TRUE), half(3, FALSE), later('2024-01-01', 2), nothing()": "1.5|NULL|2024-01-01T02:00:00|NULL",
		"wrap({'a': 1}), raw(X'61'), IFF(FALSE, refuse(), 1)":              `[{"a":1}]|a|1`,
		"TO_CHAR(wipe($1)), TO_CHAR($1) FROM VALUES (X'01')":               "00|01",
		"HASH('a')":                "own a",
		"refuse()":                 "error 100132: the function REFUSE failed: not today",
		"twice('a', -1)":           "the function TWICE panicked: strings: negative Repeat count",
		"twice('a', 9000000)":      "over the limit of 16 MiB",
		"raw(X'ff')":               "not valid UTF-8",
		"json('{')":                "is not JSON",
		`json('{"a":1,"a":2}')`:    "is repeated",
		"later('9999-12-31', 24)":  "outside the years 1 to 9999",
		"twice('a')":               "TWICE needs at least 2 arguments",
		"twice('a', CURRENT_DATE)": "DATE cannot become INT",
	} {
		lines := showResult(l.Exec(t.Context(), "SELECT "+expression))
		if got := lines[len(lines)-1]; got != want && (!strings.HasPrefix(got, "error") || !strings.Contains(got, want)) {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestOpenRefusesBadFunctions(t *testing.T) {
	good := func() bool { return true }
	for _, c := range []struct {
		functions map[string]any
		want      string
	}{
		{map[string]any{"upper": good}, "built-in"},
		{map[string]any{"sum": good}, "built-in"},
		{map[string]any{"current_schema": good}, "built-in"},
		{map[string]any{"a b": good}, "one word"},
		{map[string]any{"cast": good}, "one word"},
		{map[string]any{"": good}, "one word"},
		{map[string]any{"f": good, "F": good}, "another case"},
		{map[string]any{"f": nil}, "no function"},
		{map[string]any{"f": (func() bool)(nil)}, "no function"},
		{map[string]any{"f": func() {}}, "return a value"},
		{map[string]any{"f": func() (bool, bool) { return true, true }}, "return a value"},
		{map[string]any{"f": func(...byte) bool { return true }}, "fixed parameters"},
		{map[string]any{"f": func(int) bool { return true }}, "int is none of"},
		{map[string]any{"f": func() error { return nil }}, "error is none of"},
	} {
		laketest.Says(t, laketest.Err(penstock.Open(t.Context(), t.TempDir(), &penstock.Options{Functions: c.functions})), c.want)
	}
}
