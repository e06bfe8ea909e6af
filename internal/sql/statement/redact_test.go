package statement_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

const privateAddress = "ann@example.com"

// tracesOfRejects has COPY, a pipe and a channel each reject the address, and
// returns what every place says of those rejects.
func tracesOfRejects(t *testing.T, configure func(*laketest.Lake)) map[string]string {
	ctx, traces := t.Context(), map[string]string{}
	var log bytes.Buffer
	l := laketest.Open(t, "", penstock.Options{
		Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		OnPipeError: func(_ context.Context, n pipe.Notification) error {
			traces["notification"] += fmt.Sprint(n.Messages)
			return nil
		},
	}).Define("id INT, n INT")
	configure(l)

	l.Put("bulk/titled.csv", "# for "+privateAddress+"\nid,n\n1,1\n2,2\n3,"+privateAddress+"\n4,4\n5,5\n")
	l.Put("bulk/unclosed.csv", "id,n\n1,1\n2,2\n3,\""+privateAddress+"\n")
	result := l.Load(pipe.Copy{Prefix: "bulk/", Format: format.Auto{}, OnError: pipe.Continue})
	traces["result"] = laketest.Describe(result.Files)
	traces["history"] = laketest.Describe(laketest.Collect(t, l.LoadMetadata(l.T).History(ctx, laketest.Start, l.Now().Add(1e9))))
	rejects := laketest.Collect(t, l.LoadMetadata(l.T).Rejects(ctx, result.LoadID))
	traces["rejects"] = laketest.Describe(rejects)
	laketest.Equal(t, fmt.Sprint(rejects[0].File, " ", rejects[0].Line, " ", rejects[0].Column, " ", rejects[0].Code), "bulk/titled.csv 5 n 100038")

	l.Put("piped/a.csv", "6,"+privateAddress+"\n")
	definitionResult(t, l, `CREATE PIPE p AS COPY INTO t FROM @"in"/piped/; ALTER PIPE p REFRESH`)
	laketest.Check(t, l.Drain(ctx))

	c, err := l.OpenChannel(ctx, l.T, "c")
	laketest.Check(t, err)
	laketest.Check(t, c.Append(ctx, "1", channel.Structs(struct{ N string }{privateAddress})))
	laketest.Check(t, laketest.Err(c.Flush(ctx)))
	status, err := c.Status(ctx)
	laketest.Check(t, err)
	traces["channel status"] = status.LastReject
	traces["error table"] = definitionResult(t, l, "SELECT * FROM ERROR_TABLE(t)")
	laketest.Equal(t, strings.Contains(log.String(), privateAddress), false)

	// A validation keeps nothing, and so can still tell the cause.
	bad := laketest.Collect(t, l.Validate(ctx, laketest.FromIn(pipe.Copy{Prefix: "piped/", Force: true}), pipe.ReturnErrors))
	laketest.Says(t, bad[0], privateAddress)
	return traces
}

func TestRedactedRejectsKeepOnlyPlaceAndCode(t *testing.T) {
	script := func(text string) func(*laketest.Lake) {
		return func(l *laketest.Lake) {
			laketest.Equal(t, definitionResult(t, l, text), "Statement executed successfully.")
		}
	}
	for name, c := range map[string]struct {
		configure func(*laketest.Lake)
		kept      bool
	}{
		"in Go": {func(l *laketest.Lake) {
			laketest.Check(t, l.T.SetOptions(t.Context(), table.Options{RedactRejects: true}))
		}, false},
		"in a statement": {script("ALTER TABLE t SET ERROR_LOGGING = FALSE; ALTER TABLE t SET COMMENT = 'private'"), false},
		"turned off":     {script("ALTER TABLE t SET ERROR_LOGGING = FALSE; ALTER TABLE t SET ERROR_LOGGING = TRUE"), true},
		"unset":          {script("ALTER TABLE t SET ERROR_LOGGING = FALSE; ALTER TABLE t UNSET ERROR_LOGGING"), true},
	} {
		t.Run(name, func(t *testing.T) {
			traces := tracesOfRejects(t, c.configure)
			laketest.Equal(t, len(traces), 6)
			for place, trace := range traces {
				if strings.Contains(trace, privateAddress) != c.kept || !strings.Contains(trace, "100038") {
					t.Errorf("the %s has:\n%s", place, trace)
				}
			}
		})
	}
}

func TestADeclarationCannotLoseRedaction(t *testing.T) {
	l, ctx, columns := laketest.Open(t, "", penstock.Options{}), t.Context(), laketest.Columns("id INT")
	definitionResult(t, l, "CREATE TABLE private (id INT) ERROR_LOGGING = FALSE; CREATE TABLE open (id INT)")
	private, err := l.CreateTable(ctx, "private", columns)
	laketest.Check(t, err)
	options, err := private.Options(ctx)
	laketest.Check(t, err)
	laketest.Equal(t, options.RedactRejects, true)
	laketest.Says(t, laketest.Err(l.CreateTable(ctx, "open", columns, table.Options{RedactRejects: true})), "RedactRejects")
}
