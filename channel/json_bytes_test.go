package channel_test

import (
	"bytes"
	"testing"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func TestBytesSurviveWriteJSON(t *testing.T) {
	l, ctx := laketest.New(t, "id INT, b BINARY"), t.Context()
	l.Put("a.csv", "1,0102\n2,ff\n3,\n")
	l.Load(pipe.Copy{})
	rows, err := l.T.Scan(ctx)
	laketest.Check(t, err)
	defer rows.Release()
	var lines bytes.Buffer
	laketest.Check(t, format.WriteJSON(&lines, rows))

	laketest.Check(t, l.T.Truncate(ctx))
	c, err := l.OpenChannel(ctx, l.T, "c")
	laketest.Check(t, err)
	laketest.Check(t, c.Append(ctx, "1", channel.NDJSON(lines.Bytes())))
	laketest.Check(t, c.Close(ctx))
	laketest.Equal(t, l.Rows(), "1|0102 2|ff 3|NULL")
}
