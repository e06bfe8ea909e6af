package load_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func numbered(rows int) string {
	var text strings.Builder
	for i := range rows {
		fmt.Fprintln(&text, i+1)
	}
	return text.String()
}

func TestRowsThatGrowDoNotDependOnTheirBatch(t *testing.T) {
	const rows = 20_000 // one batch, of which each expression makes over 256 MiB
	for name, wide := range map[string]string{
		"a function": "$1 || RPAD('', 14000, '          ')", "a constant": "$1 || IFF($1 <> '', '" + strings.Repeat("x", 14000) + "', '')",
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, "n INT, same BOOLEAN")
			l.Put("x.csv", strings.Replace(numbered(rows), "\n7000\n", "\nx\n", 1))
			result := l.Load(pipe.Copy{OnError: pipe.Continue, Select: []string{
				"$1", "STARTSWITH(" + wide + ", METADATA$FILE_ROW_NUMBER) AND 1 / ($1::INT % 9000) > 0",
			}})
			var rejected []int64
			for _, r := range laketest.Collect(t, l.LoadMetadata(l.T).Rejects(t.Context(), result.LoadID)) {
				laketest.Equal(t, r.Line, r.Row)
				rejected = append(rejected, r.Row)
			}
			laketest.Equal(t, fmt.Sprint(rejected[:min(len(rejected), 5)]), "[7000 9000 18000]")
			want := strings.NewReplacer("\n7000\n", " ", "\n9000\n", " ", "\n18000\n", " ", "\n", " ").Replace(numbered(rows))
			laketest.Equal(t, l.Rows("n") == strings.TrimSpace(want), true)
			laketest.Equal(t, strings.Count(l.Rows("same"), "true"), rows-3)
		})
	}
}

func TestALongExpressionTakesFewRowsAtATime(t *testing.T) {
	const rows, terms = 30_000, 1000
	l := laketest.New(t, "n INT")
	l.Put("x.csv", strings.Repeat("1\n", rows))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	l.Load(pipe.Copy{Select: []string{"$1::INT" + strings.Repeat(" + 1", terms)}})
	runtime.ReadMemStats(&after)
	laketest.Equal(t, strings.Count(l.Rows(), "1001"), rows)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8*rows*terms {
		t.Errorf("the load allocated %d MiB, which is enough to hold every term for every row", allocated>>20)
	}
}

func TestACastThatDropsDigitsWarns(t *testing.T) {
	l := laketest.New(t, "at TIMESTAMP, n INT, rounded INT")
	l.Put("x.json", `{"at":"2026-01-31 12:00:00.123456789","n":5}`)
	result := l.Load(pipe.Copy{Format: format.JSON{}, Select: []string{"$1:at", "$1:n", "$1:n::INT / 2"}})
	laketest.Equal(t, l.Rows(), "2026-01-31T12:00:00.123456|5|3")
	laketest.Equal(t, strings.Join(result.Files[0].Warnings, ";"), `values were rounded or cut by a cast in the expression for "at"`)
}

func TestFailingExpressionsFollowOnError(t *testing.T) {
	for mode, want := range map[pipe.OnError]string{
		pipe.Continue: "6 3 2", pipe.SkipFile: "2", pipe.SkipFileAt(3): "2", pipe.SkipFileAt(4): "6 3 2",
		pipe.SkipFileAbove(59): "2", pipe.SkipFileAbove(60): "6 3 2", pipe.Abort: "",
	} {
		l := laketest.Open(t, "", penstock.Options{Functions: map[string]any{
			"pick": func(n int64) int64 { return []int64{0, 1, 2, 3}[n] },
		}}).Define("n INT")
		l.Put("a.csv", "1\n0\nx\n2\n9\n")
		l.Put("b.csv", "3\n")
		result, err := l.Copy(t.Context(), laketest.FromIn(pipe.Copy{Select: []string{"6 / PICK($1::INT)"}, OnError: mode}))
		laketest.Equal(t, l.Rows(), want)
		if mode == pipe.Abort {
			bad, ok := errors.AsType[*format.RowError](err)
			laketest.Equal(t, ok && bad.Line == 2, true)
			continue
		}
		laketest.Check(t, err)
		var codes []string
		for _, r := range laketest.Collect(t, l.LoadMetadata(l.T).Rejects(t.Context(), result.LoadID)) {
			codes = append(codes, r.Code)
		}
		a := result.Files[0]
		laketest.Equal(t, fmt.Sprint(a.RowsParsed, a.ErrorsSeen, a.FirstError.Line, codes), "5 3 2 [100051 100038 100132]")
	}
}

func TestAStreamingPipeRejectsRowsAndReadsTheClockAnew(t *testing.T) {
	l, ctx := laketest.New(t, "n INT, at TIMESTAMP"), t.Context()
	laketest.Check(t, laketest.Err(l.CreatePipe(ctx, "p", pipe.Copy{Into: "t", From: pipe.Streaming, Select: []string{"6 / $1:n", "CURRENT_TIMESTAMP"}})))
	c, err := l.OpenChannel(ctx, l.T, "c", channel.Options{Pipe: "p"})
	laketest.Check(t, err)
	for _, lines := range []string{`{"n":1}` + "\n" + `{"n":0}`, `{"n":2}`} {
		laketest.Check(t, c.Append(ctx, lines, channel.NDJSON([]byte(lines))))
		laketest.Check(t, laketest.Err(c.Flush(ctx)))
		l.Advance(time.Hour)
	}
	laketest.Equal(t, l.Rows(), "6|2025-03-01T12:00:00 3|2025-03-01T13:00:00")
	rejected := laketest.Collect(t, l.LoadMetadata(l.T).StreamRejects(ctx, laketest.Start, l.Now()))
	laketest.Equal(t, len(rejected), 1)
	laketest.Equal(t, rejected[0].Code+" "+strings.TrimSpace(rejected[0].Record), `100051 {"n":0}`)
}

func TestAPipeWaitsForAGoFunctionThatIsMissing(t *testing.T) {
	options := penstock.Options{Functions: map[string]any{"loud": strings.ToUpper}}
	l, ctx := laketest.Open(t, t.TempDir(), options).Define("s TEXT"), t.Context()
	laketest.Check(t, laketest.Err(l.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{Select: []string{"LOUD($1)"}}), pipe.Options{AutoIngest: true})))
	l.Put("x.csv", "a\n")
	l.Reopen(penstock.Options{})
	p, err := l.Pipe(ctx, "p")
	laketest.Check(t, err)
	laketest.Says(t, p.Drain(ctx), `no function "LOUD"`)
	l.Reopen(options)
	laketest.Check(t, l.Drain(ctx))
	laketest.Equal(t, l.Rows(), "A")
}

func TestAFilesSpellingIsNotThatOfConstantsOrJSON(t *testing.T) {
	l := laketest.New(t, "later BOOLEAN, day DATE, b BINARY, field FLOAT, constant FLOAT, inside FLOAT")
	l.Put("x.csv", "31.01.2026;;1.500;[1.500]\n")
	f := format.CSV{FieldDelimiter: ";", DateFormat: "DD.MM.YYYY", Numbers: format.DecimalComma, BinaryFormat: format.Base64}
	l.Load(pipe.Copy{Format: f, Select: []string{
		"$1::DATE > '2026-01-01'", "COALESCE($2::DATE, DATE '1970-01-01')", "X'00ff'", "$3 + 0", "TO_DOUBLE('1.500')", "PARSE_JSON($4)[0]",
	}})
	laketest.Equal(t, l.Rows(), "true|1970-01-01|00ff|1500|1.5|1.5")
}

func TestEmptyTextIsNoDocumentWhoeverConvertsIt(t *testing.T) {
	l := laketest.New(t, "parsed VARIANT, evaluated VARIANT")
	l.Put("x.csv", "\"\",1\n")
	l.Load(pipe.Copy{Select: []string{"$1", "TRIM($1)"}})
	laketest.Equal(t, l.Rows(), "NULL|NULL")
}

func TestATransformationDoesNotDependOnTheWorkers(t *testing.T) {
	load := func(workers int) string {
		l := laketest.Open(t, "", penstock.Options{Workers: workers}).Define("n INT NOT NULL, d NUMBER(9,1)")
		l.Put("x.csv", numbered(5000))
		result := l.Load(pipe.Copy{OnError: pipe.Continue, Select: []string{
			"NULLIF($1::INT, 4990) + 0 * (1 / ($1::INT % 1700))::INT", "($1 || IFF($1 = '4000', '.55', ''))::NUMBER(9,1)",
		}})
		var rejected []int64
		for _, r := range laketest.Collect(t, l.LoadMetadata(l.T).Rejects(t.Context(), result.LoadID)) {
			rejected = append(rejected, r.Row)
		}
		laketest.Equal(t, fmt.Sprint(rejected), "[1700 3400 4990]")
		laketest.Equal(t, len(result.Files[0].Warnings), 1)
		return l.Rows()
	}
	laketest.Equal(t, load(7) == load(1), true)
}

func TestASeededRandomDoesNotDependOnTheWorkers(t *testing.T) {
	load := func(workers int) string {
		l := laketest.Open(t, "", penstock.Options{Workers: workers}).Define("n INT")
		l.Put("x.csv", numbered(5000))
		l.Load(pipe.Copy{Select: []string{"RANDOM(42)"}})
		return l.Rows()
	}
	laketest.Equal(t, load(7) == load(1), true)
}
