package expr_test

import (
	"testing"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/types"
)

func TestConstant(t *testing.T) {
	now := time.Date(2025, time.March, 1, 23, 30, 0, 0, time.FixedZone("", -5*3600))
	for _, c := range []struct {
		expression string
		kind       types.Kind
		want       string // empty if it is refused
	}{
		{" null ", types.Variant, "(null)"},
		{"True", types.Boolean, "true"},
		{"FALSE", types.Variant, "false"},
		{"-1.5e2", types.Int, "-150"},
		{`'a''b\'c\\'`, types.Varchar, `a'b'c\`},
		{`'NULL'`, types.Varchar, "NULL"},
		{`'[1]'`, types.Array, "[1]"},
		{"current_date()", types.Date, "2025-03-01"},
		{"CURRENT_TIMESTAMP", types.Date, "2025-03-01"},
		{"CURRENT_TIME", types.Time, "23:30:00.000000"},
		{"CURRENT_TIMESTAMP", types.TimestampTZ, "2025-03-02 04:30:00Z"},
		{"CURRENT_TIMESTAMP", types.TimestampNTZ, "2025-03-01 23:30:00Z"},
		{`'[1]'`, types.Object, ""},
		{`'{'`, types.Variant, ""},
		{`''`, types.Int, ""},
		{`a`, types.Varchar, ""},
		{`'open`, types.Varchar, ""},
	} {
		var got string
		value, err := expr.Constant(c.expression, types.Of(c.kind), now)
		if err == nil {
			batch := column.Batch{Rows: 1, Vectors: []column.Vector{*value}}
			got = batch.Record(types.Schema([]types.Column{{Type: value.Type}})).Column(0).ValueStr(0)
		}
		if got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s as %s is %q, %v; want %q", c.expression, c.kind, got, err, c.want)
		}
	}
}

func TestEmptyStringIsNotNull(t *testing.T) {
	if value, err := expr.Constant(`''`, types.Of(types.Varchar), time.Time{}); err != nil || value.Len() != 1 || value.IsNull(0) {
		t.Errorf("got %v, %v", value, err)
	}
}
