package pipe_test

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

func TestAPipeRefusesOptionsByName(t *testing.T) {
	r := piped(t, pipe.Copy{})
	refused := func(want string, c pipe.Copy, o pipe.Options) {
		t.Helper()
		c.Into, c.From = cmp.Or(c.Into, "t"), cmp.Or(c.From, "in")
		laketest.Says(t, laketest.Err(r.CreatePipe(t.Context(), "other", c, o)), want)
		laketest.Says(t, r.p.Alter(t.Context(), c, o), want)
	}
	for want, c := range map[string]pipe.Copy{
		"Files": {Files: []string{"a"}}, "ABORT_STATEMENT": {OnError: "abort_statement"}, "SizeLimit": {SizeLimit: 1},
		"Purge": {Purge: true}, "Force": {Force: true}, "ReturnFailedOnly": {ReturnFailedOnly: true},
		"Progress": {Progress: func(pipe.Progress) {}}, "user stage": {From: "@~"}, "Prefix is not valid UTF-8": {Prefix: "\xff"},
		"Pattern": {Pattern: "("}, "TimeZone": {TimeZone: "Mars/Olympus"}, `table "none"`: {Into: "none"}, `stage "none"`: {From: "none"},
		"absent": {Columns: []string{"absent"}}, "MAYBE": {OnError: "maybe"},
	} {
		refused(want, c, pipe.Options{})
	}
	r.breakStorage("watch", "", errors.ErrUnsupported)
	for want, o := range map[string]pipe.Options{
		"Events and Poll": {Events: "queue", Poll: 1}, "Poll and Reconcile": {Poll: 1, Reconcile: 1}, "below zero": {LoadRetention: -2},
		`no "nowhere"`: {Events: "nowhere"}, "Events or Poll": {AutoIngest: true},
	} {
		refused(want, pipe.Copy{}, o)
	}
	names, err := r.Pipes(t.Context())
	r.ok(err)
	laketest.Equal(t, fmt.Sprint(names), "[p]")
}

func TestADifferingDefinitionNamesTheDifference(t *testing.T) {
	r := piped(t, pipe.Copy{})
	r.send("a", "1")
	for _, same := range []pipe.Copy{{Into: "T", From: "IN"}, {From: "@in"}, {OnError: "skip_file"}, {Format: &format.CSV{NullIf: []string{}}}} {
		r.create(same, pipe.Options{LoadRetention: 14 * day}).hasState(pipe.Running, 1)
	}
	for want, c := range map[string]pipe.Copy{
		`Prefix is unset, not "x"`: {Prefix: "x"}, `Format is "CSV", not "JSON"`: {Format: format.JSON{}},
		"Format.Header is unset, not true": {Format: format.CSV{Header: true}}, "OnError is SKIP_FILE, not CONTINUE": {OnError: pipe.Continue},
	} {
		_, err := r.CreatePipe(t.Context(), "P", laketest.FromIn(c))
		laketest.Is(t, err, penstock.ErrDiffers)
		laketest.Says(t, err, want)
	}
	_, err := r.CreatePipe(t.Context(), "p", laketest.FromIn(pipe.Copy{}), pipe.Options{LoadRetention: day})
	laketest.Says(t, err, "LoadRetention is 336h0m0s, not 24h0m0s")
}

func TestEveryOptionSurvivesAReopen(t *testing.T) {
	csv := format.CSV{
		FieldDelimiter: "\x01", RecordDelimiter: ";", Quote: "'", Escape: `\`, EscapeUnquoted: `\`, SkipLines: 2, Header: true,
		SkipBlankLines: true, SingleLine: true, Ragged: true, TrimSpace: true, NullIf: []string{"", "<é>"}, KeepEmpty: true,
		DateFormat: "DD.MM.YYYY", TimeFormat: "HH24:MI", TimestampFormat: "YYYY-MM-DD HH24", BinaryFormat: format.Base64,
		Compression: format.Gzip, Encoding: "ISO-8859-1", ReplaceInvalid: true, KeepBOM: true,
		UniqueNames: true, SkipTrailer: 1, SkipEmptyRows: true, DateOrder: format.DayFirst, Numbers: format.DecimalComma, KeepFormulas: true,
		Backslashes: true, RowNames: true, SkipRepeatedHeaders: true, SkipTrailingEmptyRows: true,
		ColumnDateOrder: map[string]format.DateOrder{"id": format.MonthFirst}, ColumnNumbers: map[string]format.Numbers{"id": ""},
	}
	json := format.JSON{
		StripOuterArray: true, SingleLine: true, StripNulls: true, AllowDuplicate: true, EnableOctal: true, TrimSpace: true, NullIf: []string{"-"},
		DateFormat: "DD.MM.YYYY", TimeFormat: "HH24:MI", TimestampFormat: "YYYY-MM-DD HH24", BinaryFormat: format.UTF8,
		Compression: format.Zstd, ReplaceInvalid: true, KeepBOM: true, DateOrder: format.MonthFirst, Encoding: "UTF16",
		AllowNaN: true, RecordsKey: "r", ColumnDateOrder: map[string]format.DateOrder{"id": format.DayFirst},
	}
	for _, f := range []format.Format{csv, json} {
		for field, value := range reflect.ValueOf(f).Fields() {
			if value.IsZero() {
				t.Errorf("the test leaves %T.%s unset", f, field.Name)
			}
		}
	}
	records := format.JSON{RecordsKey: json.RecordsKey} // which cannot go with StripOuterArray
	json.RecordsKey = ""
	r := newRig(t, t.TempDir())
	r.ok(laketest.Err(r.CreateTable(t.Context(), "wide", laketest.Columns("id INT, file TEXT"))))
	for i, want := range []struct {
		c pipe.Copy
		o pipe.Options
	}{{
		pipe.Copy{
			Into: "wide", From: "in", Columns: []string{"id"}, Prefix: "x/", Pattern: `.*\.csv`, Format: csv, TruncateColumns: true,
			TimeZone: "UTC", OnError: pipe.SkipFileAbove(2.5), LoadUncertainFiles: true, DedupByContent: true,
		},
		pipe.Options{
			AutoIngest: true, Events: "queue", Reconcile: time.Hour, LoadExisting: true, IncludeHidden: true, Settle: time.Minute,
			EveryVersion: true, LoadRetention: loadmeta.Forever,
		},
	}, {
		pipe.Copy{
			Into: "wide", From: "test://x/", Format: json, Match: format.ByName, OnError: pipe.Continue,
			IncludeMetadata: map[string]pipe.Metadata{"file": pipe.FileName},
		},
		pipe.Options{AutoIngest: true, Poll: time.Minute, Settle: 1, LoadRetention: day},
	}, {
		pipe.Copy{Into: "wide", From: "in", Format: records, OnError: pipe.Continue},
		pipe.Options{Settle: 1, LoadRetention: day},
	}} {
		if i > 0 {
			r.ok(r.p.Drop(t.Context()))
		}
		r.create(want.c, want.o).reopen()
		c, o, err := r.create(want.c, want.o).p.Definition(t.Context())
		r.ok(err)
		if laketest.Equal(t, o, want.o); !reflect.DeepEqual(c, want.c) {
			t.Errorf("\n got %+v\nwant %+v", c, want.c)
		}
	}
}

func TestARedeployChangesNothingAndARecreatedStageRebinds(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Events: "queue"})
	r.send("a", "1")
	r.drainTo("1")
	r.ok(r.DropStage(t.Context(), "in"))
	r.Put("b", "2")
	r.events.announce("a", "b")
	laketest.Is(t, r.p.Drain(t.Context()), pipe.ErrNotRunning)
	r.hasState(pipe.StoppedStageDropped, 2)

	r.ok(laketest.Err(r.CreateStage(t.Context(), "in", "test://")))
	r.create(pipe.Copy{}, pipe.Options{Events: "queue"}).hasState(pipe.Running, 2)
	r.drainTo("1 2")
}

func TestAPipeKeepsAnyFormat(t *testing.T) {
	l := laketest.OnDisk(t, "v VARIANT")
	for i, f := range []format.Format{
		format.Parquet{BinaryAsText: true}, format.ORC{NullIf: []string{"-"}}, format.Avro{Compression: format.Gzip},
		format.XML{StripOuterElement: true}, format.Auto{DateOrder: format.DayFirst},
	} {
		name := string(rune('a' + i))
		laketest.Check(t, laketest.Err(l.CreatePipe(t.Context(), name, laketest.FromIn(pipe.Copy{Format: f}))))
		l.Reopen(penstock.Options{})
		p, err := l.Pipe(t.Context(), name)
		laketest.Check(t, err)
		if c, _, err := p.Definition(t.Context()); err != nil || !reflect.DeepEqual(c.Format, f) {
			t.Errorf("got %v, %v; want %v", c.Format, err, f)
		}
	}
}
