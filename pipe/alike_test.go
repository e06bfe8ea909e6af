package pipe_test

import (
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func TestTheFilesOfOneLoadAreReadAlike(t *testing.T) {
	t.Run("a point that may divide thousands", func(t *testing.T) {
		l := laketest.New(t, "n float")
		l.Put("a.tsv", "n\n1.300\n")
		l.Put("b.tsv", "n\n1.200\n2.000,5\n")
		_, err := l.Copy(t.Context(), laketest.FromIn(pipe.Copy{Format: format.Auto{}}))
		laketest.Says(t, err, "set Numbers")
		l.Load(pipe.Copy{Format: format.Auto{Numbers: format.DecimalComma}})
		laketest.Equal(t, l.Rows(), "1300 1200 2000.5")
	})
	t.Run("a part of a dump that has no NULL", func(t *testing.T) {
		l := laketest.New(t, "id int, s text")
		l.Put("a.tsv", "1\tx\\\\y\n")
		l.Put("b.tsv", "2\tx\\\\y\n4\t\\N\n")
		l.Load(pipe.Copy{Format: format.Auto{}})
		laketest.Equal(t, l.Rows("s"), `x\y x\y NULL`)
	})
	t.Run("a document that looks like a list", func(t *testing.T) {
		l := laketest.New(t, "v variant")
		l.Put("a.xml", `<order><line n="1"/><line n="2"/></order>`)
		l.Put("b.xml", `<order><line n="3"/><note>x</note></order>`)
		for _, file := range l.Load(pipe.Copy{Format: format.Auto{}}).Files {
			laketest.Equal(t, file.RowsLoaded, 1)
		}
	})
}

func TestASpellingNeedsItsColumn(t *testing.T) {
	l := laketest.New(t, "price float")
	l.Put("a.csv", "1.200\n")
	load := pipe.Copy{Format: format.CSV{ColumnNumbers: map[string]format.Numbers{"prize": format.DecimalComma}}}
	_, err := l.Copy(t.Context(), laketest.FromIn(load))
	laketest.Says(t, err, `"prize"`)
	load.Select = []string{"$1"}
	_, err = l.Copy(t.Context(), laketest.FromIn(load))
	laketest.Says(t, err, "transformation")
}
