package convert

import (
	"math/big"
	"regexp"
	"strconv"
	"testing"

	"github.com/penstock/penstock/internal/types"
)

func FuzzAppend(f *testing.F) {
	for i, s := range samples {
		for spelling, text := range []string{s.fast, s.slow, s.bad, "-1.234,50", "(1,234.5)", "31.01.24 10:00", "Jan 31, 2024 1:00 pm"} {
			f.Add(uint8(i), uint8(5*spelling), text, "")
		}
		f.Add(uint8(i), uint8(64), s.fast, "")
		f.Add(uint8(i), uint8(192), "20240115", "")
		f.Add(uint8(i), uint8(16), "-1700000000.5", "")
		f.Add(uint8(i), uint8(0), "Mon 1.2.24 3:04:05.6 PM +01:00", `DY D.MM.YY HH12:MI:SS.FF3 AM TZH:TZM""`)
	}
	f.Fuzz(func(t *testing.T, which, spelling uint8, text, model string) {
		s := samples[int(which)%len(samples)]
		s.options.DateOrder = []string{"", DayFirst, MonthFirst, EitherOrder}[spelling%4]
		s.options.Numbers = []string{"", DecimalPoint, DecimalComma, EitherMark}[spelling/4%4]
		s.options.FractionalEpochs = spelling&16 != 0
		s.options.Truncate = spelling&32 != 0
		s.options.Exact = spelling&64 != 0
		s.options.StrictEpochs = spelling&128 != 0
		load(t, converter(t, s.declared, s.options), text)
		s.options.DateFormat, s.options.TimeFormat, s.options.TimestampFormat = model, model, model
		if model != "" && s.options.Check() == nil {
			load(t, converter(t, s.declared, s.options), text)
		}
		if commonNumeral.MatchString(text) {
			wantStandardLibrarysNumber(t, text)
		}
	})
}

var commonNumeral = regexp.MustCompile(`^[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?$`)

func wantStandardLibrarysNumber(t *testing.T, text string) {
	if want, err := strconv.ParseFloat(text, 64); err == nil {
		expect(t, "FLOAT", Options{}, text, strconv.FormatFloat(want, 'g', -1, 64))
	}
	exact, _ := new(big.Rat).SetString(text)
	cents, _ := new(big.Int).SetString(exact.Mul(exact, big.NewRat(100, 1)).FloatString(0), 10)
	for declared, digits := range map[string]int{"NUMBER(15,2)": 15, "NUMBER(38,2)": 38} {
		want := cents.String()
		if len(new(big.Int).Abs(cents).String()) > digits {
			want = types.CodeNumberRange
		}
		if got := load(t, converter(t, declared, Options{}), text); got != want && got != want+lostDigits {
			t.Fatalf("%s of %s is %s, want %s", declared, text, got, want)
		}
	}
}
