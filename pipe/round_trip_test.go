package pipe_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// Any table that is written and loaded again with the same options is equal, or
// the write is refused with the option named.

var trips = flag.Uint64("trips", 200, "how many tables each test of round trips draws")

// trip is a lake in which the table "source" has been drawn, and "t" is an empty one like it.
type trip struct {
	*laketest.Lake
	awkward
	t       *testing.T
	seed    uint64
	source  *table.Table
	columns []table.Column
}

// eachTrip requires that enough writes are accepted for the test to mean something.
func eachTrip(t *testing.T, write func(*trip) (accepted bool)) {
	const tripsInALake = 100
	var accepted uint64
	for first := uint64(0); first < *trips; first += tripsInALake {
		l := laketest.New(t, "unused INT")
		laketest.Check(t, l.T.Drop(t.Context()))
		for seed := first; seed < first+tripsInALake; seed++ {
			r := newTrip(t, l, seed)
			if write(r) {
				accepted++
			}
			r.clear()
		}
		laketest.Check(t, l.Close())
	}
	if accepted < *trips/2 {
		t.Errorf("only %d of %d tables were written", accepted, *trips)
	}
}

func newTrip(t *testing.T, l *laketest.Lake, seed uint64) *trip {
	r := &trip{Lake: l, awkward: awkward{rand.New(rand.NewPCG(seed, 3))}, t: t, seed: seed}
	if r.oneIn(5) {
		r.drawExactTimes()
	} else {
		r.drawAnyTypes()
	}
	return r
}

func (r *trip) create(columns []table.Column) {
	var err error
	r.columns = columns
	r.source, err = r.CreateTable(r.t.Context(), "source", columns)
	laketest.Check(r.t, err)
	r.T, err = r.CreateTable(r.t.Context(), "t", columns)
	laketest.Check(r.t, err)
}

func (r *trip) drawAnyTypes() {
	t := r.t
	record, columns := r.table(t)
	r.create(columns)
	_, err := r.Unload(t.Context(), pipe.Unload{Rows: readerOf(t, record), Into: "%source", Format: format.Parquet{}})
	laketest.Check(t, err)
	_, err = r.Copy(t.Context(), pipe.Copy{Into: "source", Format: format.Parquet{}})
	laketest.Check(t, err)
	scan, err := r.source.Scan(t.Context())
	laketest.Check(t, err)
	sameRows(t, exactly(t, scan), exactly(t, readerOf(t, record)))
}

// timeLayouts spell every digit and offset of the types that Arrow's values do not show whole.
var timeLayouts = map[format.Type]struct{ layout, model string }{
	"TIME(9)":          {"15:04:05.000000000", "HH24:MI:SS.FF9"},
	"TIMESTAMP_NTZ(7)": {"2006-01-02 15:04:05.0000000", "YYYY-MM-DD HH24:MI:SS.FF7"},
	"TIMESTAMP_TZ(3)":  {"2006-01-02 15:04:05.000 -07:00", "YYYY-MM-DD HH24:MI:SS.FF3 TZH:TZM"},
	"TIMESTAMP_TZ(9)":  {"2006-01-02 15:04:05.000000000 -07:00", "YYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM"},
}

func (r *trip) drawExactTimes() {
	kind := oneOf(r.awkward, slices.Sorted(maps.Keys(timeLayouts))...)
	r.create([]table.Column{{Name: "at", Type: kind}})
	var texts []string
	for range 1 + r.IntN(3) {
		zone := time.FixedZone("", oneOf(r.awkward, 0, -8*60, 5*60+45, -30, 14*60)*60)
		year := oneOf(r.awkward, 1, 1969, 2026, 9999)
		nanos := oneOf(r.awkward, 0, 1, 999_999_999, r.IntN(1e9))
		texts = append(texts, time.Date(year, 6, 1, r.IntN(24), r.IntN(60), 0, nanos, zone).Format(timeLayouts[kind].layout))
	}
	_, err := query(r.t, r.Lake, "INSERT INTO source VALUES ('"+strings.Join(texts, "'), ('")+"')")
	laketest.Check(r.t, err)
	sameRows(r.t, r.rowsOf(r.source), []string{strings.Join(texts, " ")})
}

func (r *trip) clear() {
	laketest.Check(r.t, r.source.Drop(r.t.Context()))
	laketest.Check(r.t, r.T.Drop(r.t.Context()))
}

func (r *trip) rowsOf(of *table.Table) []string {
	if spelling, isExactTime := timeLayouts[r.columns[0].Type]; isExactTime {
		texts, err := query(r.t, r.Lake, "SELECT TO_VARCHAR(x.at, '"+spelling.model+"') FROM "+of.Name()+" x")
		laketest.Check(r.t, err)
		return []string{texts}
	}
	scan, err := of.Scan(r.t.Context())
	laketest.Check(r.t, err)
	return exactly(r.t, scan)
}

// wantEqual takes how the rows were written, and the error of their load.
func (r *trip) wantEqual(how string, err error) {
	r.t.Helper()
	if got, want := r.rowsOf(r.T), r.rowsOf(r.source); err != nil || !slices.Equal(got, want) {
		r.t.Errorf("seed %d: %s\ncolumns %s\n got %q, %v\nwant %q", r.seed, how, r.describeColumns(), got, err, want)
	}
}

func (r *trip) describeColumns() (text string) {
	for _, c := range r.columns {
		text += fmt.Sprintf(" %q %s", c.Name, c.Type)
	}
	return text
}

// wantNamed requires that a refusal names an option, outside any text that it quotes.
func wantNamed(t *testing.T, seed uint64, option *regexp.Regexp, refusal error) {
	t.Helper()
	if !option.MatchString(quotedText.ReplaceAllString(refusal.Error(), "")) {
		t.Errorf("seed %d: the refusal names no option: %v", seed, refusal)
	}
}

var (
	quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	goOption   = regexp.MustCompile(`Quote|Escape|NullIf|Delimiter|Format|TrimSpace|SingleLine|Skip[A-Z]|Strip[A-Z]|Compression|Encoding|BinaryAsText|` +
		`RecordsKey|RowNames`)
	sqlOption = regexp.MustCompile(`[A-Z]+_[A-Z]+|COMPRESSION|ENCODING|ESCAPE`)
)

func TestRoundTripsOfUnload(t *testing.T) {
	eachTrip(t, func(r *trip) bool {
		f := r.format()
		u := pipe.Unload{From: "source", Into: "%t", Format: f, MaxFileSize: oneOf[int64](r.awkward, 0, 0, 1)}
		if _, err := r.Unload(t.Context(), u); err != nil {
			wantNamed(t, r.seed, goOption, err)
			return false
		}
		r.wantEqual(fmt.Sprint(f), laketest.Err(r.Copy(t.Context(), pipe.Copy{Into: "t", Format: f})))
		return true
	})
}

// Without tables, many more dialects can be drawn.
func TestRoundTripsOfText(t *testing.T) {
	rounds := 10 * *trips
	l := laketest.New(t, "unused INT")
	var written uint64
	for seed := range rounds {
		a := awkward{rand.New(rand.NewPCG(seed, 4))}
		record, columns := a.table(t)
		f := oneOf(a, a.csv, a.csv, a.csv, a.json)()
		result, err := l.Unload(t.Context(), pipe.Unload{Rows: readerOf(t, record), Into: "in", Single: true, Overwrite: true, Format: f})
		if err != nil {
			wantNamed(t, seed, goOption, err)
			continue
		}
		written++
		var fields []format.Column
		for _, c := range columns {
			fields = append(fields, format.Column{Name: c.Name, Type: c.Type})
		}
		text := stagedText(t, l, result.Files[0].Path)
		reader, err := format.NewReader(t.Context(), strings.NewReader(text), f, fields, nil)
		laketest.Check(t, err)
		got, err := exactlyUntilError(reader)
		if want := exactly(t, readerOf(t, record)); err != nil || !slices.Equal(got, want) {
			t.Errorf("seed %d: %v wrote %q\n got %q, %v\nwant %q", seed, f, text, got, err, want)
		}
	}
	if written < rounds/2 {
		t.Errorf("only %d of %d rounds wrote a file", written, rounds)
	}
}

func TestRoundTripsOfWriteJSON(t *testing.T) {
	eachTrip(t, func(r *trip) bool {
		scan, err := r.source.Scan(t.Context())
		laketest.Check(t, err)
		defer scan.Release()
		var lines bytes.Buffer
		laketest.Check(t, format.WriteJSON(&lines, scan))

		c, err := r.OpenChannel(t.Context(), r.T, "c")
		laketest.Check(t, err)
		laketest.Check(t, c.Append(t.Context(), "1", channel.NDJSON(lines.Bytes())))
		r.wantEqual(lines.String(), c.Close(t.Context()))
		return true
	})
}

func literal(text string) string {
	var spelled strings.Builder
	for _, c := range text {
		if c < ' ' || c == '\'' || c == '\\' {
			fmt.Fprintf(&spelled, `\u%04x`, c)
		} else {
			spelled.WriteRune(c)
		}
	}
	return "'" + spelled.String() + "'"
}

// fileFormat draws the options of a statement's file format. Each may be left at its default.
func (a awkward) fileFormat(kind string) string {
	var nulls []string
	for _, null := range a.nullIf() {
		nulls = append(nulls, literal(null))
	}
	nullIf := "NULL_IF = (" + strings.Join(nulls, ", ") + ")"
	date, clock, timestamp := a.models()
	options := []string{
		"TRIM_SPACE = TRUE", nullIf, "REPLACE_INVALID_CHARACTERS = TRUE", "DATE_ORDER = DAY_FIRST",
		"DATE_FORMAT = " + literal(date), "TIME_FORMAT = " + literal(clock), "TIMESTAMP_FORMAT = " + literal(timestamp),
	}
	ofText := []string{
		"BINARY_FORMAT = " + oneOf(a, "BASE64", "UTF8"), "COMPRESSION = " + oneOf(a, "NONE", "NONE", "ZSTD", "BROTLI", "RAW_DEFLATE"),
		"MULTI_LINE = FALSE", "SKIP_BYTE_ORDER_MARK = FALSE", "ENCODING = " + oneOf(a, "UTF8", "UTF8", "UTF8", "WINDOWS1252"), "FILE_EXTENSION = 'txt'",
	}
	switch kind {
	case "CSV":
		options = slices.Concat(options, ofText, []string{
			"FIELD_DELIMITER = " + literal(oneOf(a, "\t", "|", "||", "¢", " ", "NONE")), "RECORD_DELIMITER = " + literal(oneOf(a, "\r\n", "\r", ";;")),
			"ESCAPE = " + literal(oneOf(a, `\`, "^")), "ESCAPE_UNENCLOSED_FIELD = " + literal(oneOf(a, "NONE", "^")),
			"SKIP_BLANK_LINES = TRUE", "SKIP_EMPTY_ROWS = TRUE", "EMPTY_FIELD_AS_NULL = FALSE", "ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE",
			"ESCAPE_FORMULAS = FALSE", "NUMBERS = DECIMAL_COMMA", fmt.Sprint("SKIP_TRAILER = ", a.rarely(1)),
		})
	case "JSON":
		options = slices.Concat(options, ofText, []string{"STRIP_OUTER_ARRAY = TRUE", "STRIP_NULL_VALUES = TRUE", "ALLOW_DUPLICATE = TRUE", "ALLOW_NAN = TRUE"})
	default:
		options = append(options, "BINARY_AS_TEXT = FALSE", "USE_VECTORIZED_SCANNER = TRUE", "COMPRESSION = "+oneOf(a, "NONE", "ZSTD"))
	}
	options = slices.DeleteFunc(options, func(string) bool { return !a.oneIn(5) })
	// The one excuse: by Snowflake's default, the text \N in Parquet loads as NULL.
	if kind == "PARQUET" && (!slices.Contains(options, nullIf) || slices.Equal(nulls, []string{literal(`\N`)})) {
		options = append(slices.DeleteFunc(options, func(option string) bool { return option == nullIf }), "NULL_IF = ()")
	}
	if kind == "CSV" && !a.oneIn(3) {
		options = append(options, "FIELD_OPTIONALLY_ENCLOSED_BY = "+literal(oneOf(a, `"`, `"`, "'")))
	}
	return "TYPE = " + kind + " " + strings.Join(options, " ")
}

// statements draws a file format, and what the unload and the load must say beside it.
func (r *trip) statements() (unload, load string) {
	const byName = " MATCH_BY_COLUMN_NAME = CASE_SENSITIVE"
	kind := oneOf(r.awkward, "CSV", "CSV", "CSV", "JSON", "PARQUET")
	options := r.fileFormat(kind)
	isLoneDocument := len(r.columns) == 1 && slices.Contains([]format.Type{"VARIANT", "OBJECT", "ARRAY"}, r.columns[0].Type)
	switch {
	case kind == "PARQUET":
		unload, load = " HEADER = TRUE", byName
	case kind == "JSON" && !isLoneDocument:
		load = byName
	case kind == "CSV" && r.oneIn(4):
		options += " SKIP_HEADER = " + oneOf(r.awkward, "1", "1", "1", "2")
		unload = oneOf(r.awkward, " HEADER = TRUE", " HEADER = TRUE", "")
	case kind == "CSV" && r.oneIn(4):
		options += " PARSE_HEADER = TRUE"
		unload, load = oneOf(r.awkward, " HEADER = TRUE", " HEADER = TRUE", ""), byName
	}
	return "COPY INTO @%t FROM " + oneOf(r.awkward, "source", "(SELECT * FROM source)") + " FILE_FORMAT = (" + options + ")" + unload,
		"COPY INTO t FILE_FORMAT = (" + options + ")" + load
}

func TestRoundTripsOfStatements(t *testing.T) {
	eachTrip(t, func(r *trip) bool {
		unload, load := r.statements()
		if _, err := query(t, r.Lake, unload); err != nil {
			wantNamed(t, r.seed, sqlOption, err)
			return false
		}
		r.wantEqual(unload, laketest.Err(query(t, r.Lake, load)))
		return true
	})
}
