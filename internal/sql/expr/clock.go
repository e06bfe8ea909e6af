package expr

import (
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

func clock() map[string]Function {
	return withAliases(map[string]Function{
		"CURRENT_TIMESTAMP": {most: 1, bind: func(c *call) term { return c.current(types.TimestampLTZ) }},
		"CURRENT_TIME":      {most: 1, bind: func(c *call) term { return c.current(types.Time) }},
		"CURRENT_DATE":      {bind: func(c *call) term { return c.current(types.Date) }},
		"SYSDATE":           {bind: func(c *call) term { return c.now(types.TimestampNTZ) }},
	}, map[string]string{
		"LOCALTIMESTAMP": "CURRENT_TIMESTAMP", "GETDATE": "CURRENT_TIMESTAMP", "SYSTIMESTAMP": "CURRENT_TIMESTAMP", "LOCALTIME": "CURRENT_TIME",
	})
}

// now is the instant, which as a TIMESTAMP_NTZ is the time in UTC.
func (c *call) now(k types.Kind) term {
	c.program.Timed = true
	return c.varying(types.Of(k), func(r *row) (column.Value, *types.Error) { return column.Value{Int: r.now.UnixMicro()}, nil })
}

func (c *call) current(k types.Kind) term {
	t := types.Of(k)
	if len(c.args) > 0 {
		t.Precision = c.bound(0, "precision", 0, types.MaxTimePrecision)
	}
	return c.to(c.now(types.TimestampLTZ), t, 0)
}
