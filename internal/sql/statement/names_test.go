package statement_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
)

// oddNames are names as the Go API takes them, which a lexer would change or refuse.
func oddNames() []string {
	names := []string{"orders--old", "orders ", " orders", `"orders/*old*/"`, `"orders//old"`, "\ufefforders", "my-orders", "é", `or"ders`, "s .orders"}
	pieces := []string{"orders", " ", "--", "/*", "*/", ".", "/", `"`, "'", "@", "%", "~", "$", "\n", "é", `\`, "(", "?"}
	r := rand.New(rand.NewPCG(1, 5))
	for range 60 {
		var name string
		for range 2 + r.IntN(3) {
			name += pieces[r.IntN(len(pieces))]
		}
		names = append(names, `"`+strings.ReplaceAll(name, `"`, `""`)+`"`)
	}
	return names
}

func TestANameThatGoPrintsMeansItsObjectInStatements(t *testing.T) {
	l, ctx := laketest.Open(t, "", penstock.Options{}), t.Context()
	exec := func(script string, args ...any) {
		t.Helper()
		rows, err := l.Exec(ctx, script, args...)
		laketest.Check(t, err)
		rows.Release()
	}
	exec("CREATE TABLE orders (id INT); CREATE STAGE orders")
	for _, name := range oddNames() {
		made, err := l.CreateTable(ctx, name, laketest.Columns("id INT"))
		laketest.Check(t, err)
		staged, err := l.CreateStage(ctx, name, "")
		laketest.Check(t, err)
		laketest.Check(t, laketest.Err(l.Table(ctx, made.Name())))

		exec("COPY INTO ? FROM (SELECT 7)", "@"+staged.Name()+`/a"b/`)
		laketest.Equal(t, len(laketest.Collect(t, staged.List(ctx, `a"b/`))), 1)
		exec("COPY INTO IDENTIFIER(?) FROM ?; LIST ?", made.Name(), "@"+staged.Name(), "@%"+made.Name())
		scan, err := made.Scan(ctx)
		laketest.Check(t, err)
		laketest.Equal(t, laketest.Drain(t, scan), "7")

		exec("DROP TABLE IDENTIFIER(?); DROP STAGE IDENTIFIER(?)", made.Name(), staged.Name())
		laketest.Is(t, laketest.Err(l.Table(ctx, name)), penstock.ErrNotFound)
		laketest.Is(t, laketest.Err(l.Stage(ctx, name)), penstock.ErrNotFound)
	}
	laketest.Says(t, laketest.Err(l.Exec(ctx, "DROP TABLE IDENTIFIER(?)", "orders;")), "is not a name")
	laketest.Equal(t, definitionResult(t, l, "LIST @orders; SELECT COUNT(*) AS n FROM IDENTIFIER('penstock..orders')"), "N\n0")
}

func TestCommentsAreNoPartOfANameInAStatement(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{})
	shown := definitionResult(t, l, `
		CREATE FILE FORMAT f;
		CREATE STAGE s FILE_FORMAT = (FORMAT_NAME = public /* the default */ . f);
		CREATE TABLE t (a INT) CLUSTER BY (/* a */ a);
		ALTER TABLE t RENAME COLUMN a TO b;
		SHOW TABLES`)
	if !strings.Contains(shown, `(/* a */ "B")`) {
		t.Errorf("the key did not follow the column:\n%s", shown)
	}
}
