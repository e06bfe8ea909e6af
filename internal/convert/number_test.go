package convert

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/types"
)

func TestIntegers(t *testing.T) {
	expect(t, "INT", Options{},
		"0", "0", "-0", "0", "+7", "7", " 42\t", "42", "007", "7", "99999999", "99999999", "-123456789", "-123456789",
		"1.5", "2"+lostDigits, "-1.5", "-2"+lostDigits, "2.5", "3"+lostDigits, "0.49", "0"+lostDigits, "98.76546", "99"+lostDigits, "5.", "5", ".5", "1"+lostDigits, "1e3", "1000", "15E-1", "2"+lostDigits,
		"9223372036854775807", "9223372036854775807", "-9223372036854775808", "-9223372036854775808",
		"9223372036854775807.4", "9223372036854775807"+lostDigits)
	refuse(t, "INT", Options{}, types.CodeNumberRange,
		"9223372036854775808", "-9223372036854775809", "9223372036854775807.5", "18446744073709551616", "1e38")
}

func TestDecimals(t *testing.T) {
	nines := strings.Repeat("9", 38)
	expect(t, "NUMBER(5,2)", Options{}, "123.45", "12345", "1", "100", "1.5", "150", "-0.005", "-1"+lostDigits, "0.004", "0"+lostDigits, "999.994", "99999"+lostDigits)
	refuse(t, "NUMBER(5,2)", Options{}, types.CodeNumberRange, "1000", "999.995", "-1000.00", "1e3")
	expect(t, "NUMBER(18,18)", Options{}, ".5", "500000000000000000", "1", types.CodeNumberRange, "19", types.CodeNumberRange)
	expect(t, "NUMBER", Options{}, nines, nines, "-"+nines+".4", "-"+nines+lostDigits, nines+".5", types.CodeNumberRange, nines+"9", types.CodeNumberRange)
	expect(t, "NUMBER(38,37)", Options{}, "1", "1"+strings.Repeat("0", 37), "5e-38", "1"+lostDigits, "10", types.CodeNumberRange)
}

func TestWhatIsNoNumber(t *testing.T) {
	for _, declared := range []string{"INT", "NUMBER(9,2)", "NUMBER", "FLOAT"} {
		refuse(t, declared, Options{}, types.CodeNumber,
			"", " ", ".", "-", "+", "-.", "E", "e5", "1e", "1e+", "1e1.5", "--1", "7-", "1,000", "1 000", "1.2.3", "1..", "0x10", "0x1p4",
			"1_000", "$5", "１", "1\x00", "infi", "nanx")
	}
	refuse(t, "NUMBER", Options{}, types.CodeNumber, "NaN", "inf", "-inf")
}

func TestHugeNumerals(t *testing.T) {
	zeros, exponent := strings.Repeat("0", 1<<20), strings.Repeat("9", 100)
	for declared, lost := range map[string]string{"INT": lostDigits, "NUMBER": lostDigits, "FLOAT": ""} {
		expect(t, declared, Options{},
			zeros+"1", "1", "1"+zeros+"e-1048576", "1", "0."+zeros+"2e1048577", "2", "3."+zeros+"1", "3"+lost, "0."+zeros, "0",
			"0e"+exponent, "0", "1e-"+exponent, "0"+lost, "1e"+exponent, types.CodeNumberRange, "1"+zeros, types.CodeNumberRange)
	}
}

func TestFloats(t *testing.T) {
	expect(t, "FLOAT", Options{},
		"0.1", "0.1", "-0", "-0", "1E5", "100000", " 2.5 ", "2.5", "5e-324", "5e-324", "1e-400", "0",
		"nan", "NaN", "INF", "+Inf", "-inf", "-Inf", "+Infinity", "+Inf",
		"9007199254740993", "9.007199254740992e+15", "9007199254740993.001", "9.007199254740994e+15",
		"9007199254740993."+strings.Repeat("0", 2000)+"1", "9.007199254740994e+15",
		"9007199254740993."+strings.Repeat("0", 2000), "9.007199254740992e+15")

	limit := new(big.Int).Lsh(big.NewInt(1<<54-1), 970)
	refuse(t, "FLOAT", Options{}, types.CodeNumberRange, "1.8e308", "-1e309", limit.String())
	expect(t, "FLOAT", Options{}, limit.Sub(limit, big.NewInt(1)).String(), fmt.Sprint(math.MaxFloat64))
}

func randomNumeral(r *rand.Rand) string {
	alphabet, longest := []string{"0123456789", "0123456789", "09", "059"}[r.IntN(4)], []int{3, 6, 12, 25}[r.IntN(4)]
	digits := func(least int) string {
		text := make([]byte, least+r.IntN(longest))
		for i := range text {
			text[i] = alphabet[r.IntN(len(alphabet))]
		}
		return string(text)
	}
	text := []string{"", "", "", "-", "-", "+"}[r.IntN(6)]
	text += []string{digits(1), digits(1) + "." + digits(0), digits(0) + "." + digits(1)}[r.IntN(3)]
	if r.IntN(6) == 0 {
		text += fmt.Sprintf("e%d", r.IntN(60)-30)
	}
	return text
}

func rounded(t *testing.T, text string, scale int) (n *big.Int, lost string) {
	exact, ok := new(big.Rat).SetString(text)
	if !ok {
		t.Fatalf("math/big refuses %q", text)
	}
	n, _ = new(big.Int).SetString(strings.Replace(exact.FloatString(scale), ".", "", 1), 10) // halves go away from zero
	if kept, _ := new(big.Rat).SetString(exact.FloatString(scale)); kept.Cmp(exact) != 0 {
		lost = lostDigits
	}
	return n, lost
}

func TestNumbersAgreeWithBig(t *testing.T) {
	r, integers := rand.New(rand.NewPCG(1, 1)), converter(t, "INT", Options{})
	for range 10000 {
		text, precision := randomNumeral(r), 1+r.IntN(38)
		scale := r.IntN(min(precision, []int{4, 37}[r.IntN(2)]) + 1)
		n, lost := rounded(t, text, scale)
		want := n.String() + lost
		if len(n.Abs(n).String()) > precision {
			want = types.CodeNumberRange
		}
		expect(t, fmt.Sprintf("NUMBER(%d,%d)", precision, scale), Options{}, text, want)

		n, lost = rounded(t, text, 0)
		if want = types.CodeNumberRange; n.IsInt64() {
			want = n.String() + lost
		}
		if got := load(t, integers, text); got != want {
			t.Fatalf("INT of %q is %s, want %s", text, got, want)
		}
	}
}

func TestFloatsAgreeWithStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		nearTie := fmt.Sprintf("%d.%s", 1<<52+r.Int64N(1<<54), []string{"0", "5", "49", "51", "01"}[r.IntN(5)])
		anyFloat := math.Float64frombits(r.Uint64N(0x7ff << 52))
		for _, text := range []string{
			randomNumeral(r), nearTie, fmt.Sprint(r.Float64() * 1000), fmt.Sprint(anyFloat), strconv.FormatFloat(anyFloat, 'e', 120, 64),
		} {
			want, err := strconv.ParseFloat(text, 64)
			if err != nil {
				t.Fatal(err)
			}
			expect(t, "FLOAT", Options{}, text, fmt.Sprint(want))
		}
	}
}

// A fast loop must notice any one wrong byte; load compares it with the scalar routine.
func TestFastLoopsOnEveryWrongByte(t *testing.T) {
	for declared, texts := range map[string][]string{
		"INT":          {"7", "12345678", "-1234567890"},
		"NUMBER(9,2)":  {"1.", "12345.67", "123456.78"},
		"NUMBER(30,9)": {"-1.5"},
		"FLOAT":        {".5", "1234.567", "12345678.12345678"},
		"BOOLEAN":      {"true", "FALSE"},
		"DATE":         {"2023-12-31", "0001-02-20"},
		"TIME":         {"23:59:59.5"},
		"TIMESTAMP_TZ": {"2024-02-28T20:50:50.123456789+10:30", "1969-01-01 00:00:00Z"},
	} {
		c := converter(t, declared, Options{})
		for _, text := range texts {
			for i := range len(text) {
				load(t, c, text[:i])
				for b := range 256 {
					load(t, c, text[:i]+string([]byte{byte(b)})+text[i+1:])
				}
			}
		}
	}
}

func TestAnExactColumnRefusesLeadingZerosBehindASpaceOrSign(t *testing.T) {
	for _, declared := range []string{"INT", "NUMBER(38,0)"} {
		refuse(t, declared, Options{Exact: true}, types.CodeNumberRange, "00", "007", " 007", "-007", "+007")
		expect(t, declared, Options{Exact: true}, "0", "0", "-0", "0", " 700", "700", ".00", "0", "0.0", "0")
	}
}
