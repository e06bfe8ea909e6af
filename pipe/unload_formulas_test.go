package pipe_test

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

// textRecord returns a record of one text column.
func textRecord(name string, values ...string) arrow.Record {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{{Name: name, Type: arrow.BinaryTypes.String}}, nil))
	builder.Field(0).(*array.StringBuilder).AppendValues(values, nil)
	return builder.NewRecord()
}

func TestFormulasAreGuardedByDefault(t *testing.T) {
	l := laketest.New(t, "unused INT")
	unquoted := format.CSV{Quote: format.None, EscapeUnquoted: `\`}
	for _, c := range []struct {
		format        format.CSV
		value, inFile string
	}{
		{value: "=1+1", inFile: "'=1+1"},
		{value: "+A1", inFile: "'+A1"},
		{value: "@SUM(A1)", inFile: "'@SUM(A1)"},
		{value: " -1+1", inFile: "' -1+1"},
		{value: "＝1", inFile: "'＝1"},
		{value: "\tx", inFile: "'\tx"},
		{value: "\rx", inFile: "\"'\rx\""},
		{value: "'=1", inFile: "''=1"},
		{value: "x;=1", inFile: `"x;=1"`},
		{value: "x;y", inFile: "x;y"},
		{value: "a=b", inFile: "a=b"},
		{value: "'tis", inFile: "'tis"},
		{value: "-", inFile: "-"},
		{value: "-5.5e3", inFile: "-5.5e3"},
		{value: "+1 (555) 010-0199", inFile: "+1 (555) 010-0199"},
		{value: "list\n- item", inFile: "\"list\n- item\""},
		{format.CSV{KeepFormulas: true}, "=1+1", "=1+1"},
		{format.CSV{KeepFormulas: true}, "'=1", "'=1"},
		{format.CSV{Quote: "'"}, "=1", "'''=1'"},
		{unquoted, "=1", "'=1"},
		{unquoted, `"=1"`, `'"=1"`},
		{unquoted, "a,=1\n@b\r+c,d", "a\\,'=1\\\n'@b\r'+c\\,d"},
	} {
		c.format.Compression = format.Uncompressed
		file := unloadedText(t, l, pipe.Unload{Rows: readerOf(t, textRecord("s", c.value)), Format: c.format})
		laketest.Equal(t, file, c.inFile+"\n")
		laketest.Equal(t, loadedTexts(t, file, c.format, "s")[0], c.value)
	}
}

func loadedTexts(t *testing.T, file string, f format.Format, name string) (values []string) {
	t.Helper()
	options := &format.ReaderOptions{}
	if _, detects := f.(format.Auto); detects {
		options.Match = format.ByName // the file has other fields
	}
	reader, err := format.NewReader(t.Context(), strings.NewReader(file), f, []format.Column{{Name: name, Type: format.Varchar}}, options)
	laketest.Check(t, err)
	defer reader.Release()
	for reader.Next() {
		for row := range int(reader.Record().NumRows()) {
			values = append(values, format.Text(reader.Record().Column(0), row))
		}
	}
	laketest.Check(t, reader.Err())
	return values
}

func TestGuardsComeOffInEveryKindOfLoad(t *testing.T) {
	source := filled(t, "=s VARCHAR, n INT", "=1+1,-5\n@x,1\n+y,2\n")
	file := unloadedText(t, source, pipe.Unload{EscapeFormulas: true, Format: format.CSV{Header: true, Compression: format.Uncompressed}})
	laketest.Equal(t, file, "'=s,n\n'=1+1,-5\n'@x,1\n'+y,2\n")

	for name, c := range map[string]pipe.Copy{
		"by name":        {Format: format.CSV{Header: true}},
		"detected":       {Format: format.Auto{}},
		"transformation": {Format: format.CSV{SkipLines: 1}, Select: []string{"$1 || ''", "$2"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, "=s VARCHAR, n INT")
			l.Put("a.csv", file)
			laketest.Equal(t, fmt.Sprint(l.Load(c).Files[0].Warnings), "[]")
			laketest.Equal(t, l.Rows(), source.Rows())
		})
	}
	laketest.Equal(t, loadedTexts(t, file, format.Auto{KeepFormulas: true}, "'=s")[0], "'=1+1")
}

// runnable matches a cell with a sign, and then more than digits and their punctuation.
var runnable = regexp.MustCompile(`^\s*([=@]|[+-].*[a-zA-Z=@])`)

func TestAnyTextLoadsBackEqualAndRunsNoFormula(t *testing.T) {
	l := laketest.New(t, "unused INT")
	dialects := []format.CSV{
		{}, {FieldDelimiter: ";", TrimSpace: true}, {FieldDelimiter: "\t", Escape: `\`, RecordDelimiter: "\r\n"}, {Quote: "'"}, {Quote: "'", Escape: `\`},
		{Quote: format.None, EscapeUnquoted: `\`}, {Quote: format.None, EscapeUnquoted: `\`, FieldDelimiter: "\t", RecordDelimiter: "\r\n"},
	}
	for seed := range uint64(40 * len(dialects)) {
		a := awkward{rand.New(rand.NewPCG(seed, 4))}
		// Guards are dense in some files, and lost among other apostrophes in others.
		rarity := oneOf(a, 1, 50)
		texts := make([]string, 200)
		for i := range texts {
			texts[i] = oneOf(a, "plain", "plain", "O'Brien")
			if !a.oneIn(rarity) {
				continue
			}
			texts[i] = ""
			for range 1 + a.IntN(5) {
				texts[i] += oneOf(a, "=", "+", "-", "@", "＝", "'", "'", `"`, `\`, ",", ";", "\t", "\r", "\n", " ", "1", "A")
			}
			if strings.HasSuffix(texts[i], "\r") { // which a dialect with no quote refuses before a line end
				texts[i] += "1"
			}
		}
		f, name := dialects[int(seed)%len(dialects)], oneOf(a, "s", "=s", "'@s", "s,=1")
		f.Header, f.Compression = true, format.Uncompressed
		file := unloadedText(t, l, pipe.Unload{Rows: readerOf(t, textRecord(name, texts...)), Format: f})
		if got := loadedTexts(t, file, f, name); !slices.Equal(got, texts) {
			t.Fatalf("seed %d: %v\n got %q\nwant %q", seed, f, got, texts)
		}

		spreadsheet := csv.NewReader(strings.NewReader(strings.ReplaceAll(file, "\r", "\n"))) // either ends its lines
		spreadsheet.Comma, spreadsheet.LazyQuotes, spreadsheet.FieldsPerRecord = rune((f.FieldDelimiter + ",")[0]), true, -1
		rows, err := spreadsheet.ReadAll()
		laketest.Check(t, err)
		if cells := slices.Concat(rows...); slices.ContainsFunc(cells, runnable.MatchString) {
			t.Fatalf("seed %d: %v gave the cell %q", seed, f, cells[slices.IndexFunc(cells, runnable.MatchString)])
		}
	}
}
