package format_test

import (
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/types"
)

// The exported constants are literals, so that the documentation shows their values.
func TestConstantsAreThoseThatTheParsersUse(t *testing.T) {
	laketest.Equal(t, format.MaxRecordSize, text.MaxRecordSize)
	laketest.Equal(t, format.MaxColumns, types.MaxColumns)
	laketest.Equal(t, format.MaxJSONDepth, jsonscan.MaxDepth)
	laketest.Equal(t, format.MaxSchemaDepth, columnar.MaxDepth)
	laketest.Equal(t, format.MaxBuffered, decode.MaxBuffered)
	laketest.Equal(t, format.None, csv.None)
	laketest.Equal(t, parse.Match(format.MatchAuto), parse.MatchAuto)
	laketest.Equal(t, parse.Match(format.ByPosition), parse.ByPosition)
	laketest.Equal(t, parse.Match(format.ByName), parse.ByName)
	laketest.Equal(t, parse.Match(format.ByExactName), parse.ByExactName)
	laketest.Equal(t, format.DayFirst, convert.DayFirst)
	laketest.Equal(t, format.MonthFirst, convert.MonthFirst)
	laketest.Equal(t, format.EitherOrder, convert.EitherOrder)
	laketest.Equal(t, format.DecimalPoint, convert.DecimalPoint)
	laketest.Equal(t, format.DecimalComma, convert.DecimalComma)
	laketest.Equal(t, format.EitherMark, convert.EitherMark)
}
