package format_test

import (
	"errors"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

var rowNumber = map[string]pipe.Metadata{"line": pipe.FileRowNumber}

// copiesByOnError takes a file with two bad rows, the first at that place.
func copiesByOnError(t *testing.T, f partedFile, declared, place, want string) {
	for mode, loads := range map[pipe.OnError]bool{pipe.Continue: true, pipe.SkipFileAt(3): true, pipe.SkipFileAt(2): false, pipe.SkipFile: false} {
		l := laketest.New(t, declared)
		l.Put("a", f.text)
		c := pipe.Copy{Format: f.format, IncludeMetadata: rowNumber}
		if _, isXML := f.format.(format.XML); !isXML {
			c.Match = format.ByName // the file has a field of padding
		}
		laketest.Says(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(c))), place)

		c.OnError = mode
		outage := errors.New("throttled")
		l.Storage.Before = func(op, _ string, _ int64) error { return map[string]error{"read": outage}[op] }
		laketest.Is(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(c))), outage)
		l.Storage.Before = nil

		laketest.Equal(t, l.Load(c).Files[0].Status == loadmeta.Failed, !loads)
		laketest.Equal(t, l.Rows(), map[bool]string{true: want}[loads])
	}
}

func TestCopyOfFilesWithASchema(t *testing.T) {
	for name, f := range partedFiles(t, 2, "7", "x", "9") {
		t.Run(name, func(t *testing.T) {
			copiesByOnError(t, f, "n INT, line INT", "row 2", "7|1 9|3 7|4 9|6")

			l := laketest.OnDisk(t, "line INT, gone INT NOT NULL, pad VARCHAR", table.Options{Evolve: true})
			l.Put("a", f.text)
			laketest.Check(t, l.Load(pipe.Copy{Format: f.format, IncludeMetadata: rowNumber}).Err())
			laketest.Equal(t, l.Rows("line", "gone", "n"), "1|NULL|7 2|NULL|x 3|NULL|9 4|NULL|7 5|NULL|x 6|NULL|9")
		})
	}
}

func TestCopyOfXML(t *testing.T) {
	f := partedFile{format.XML{StripOuterElement: true}, "<r><a>1</a><a>&x;</a><a>3</a><a>&</a></r>"}
	copiesByOnError(t, f, "v VARIANT, line INT", "line 1, character 15", `{"@":"a","$":1}|1 {"@":"a","$":3}|3`)
}
