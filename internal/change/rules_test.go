package change_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func runScript(t *testing.T, l *laketest.Lake, script string) error {
	t.Helper()
	rows, err := l.Exec(t.Context(), script)
	if err == nil {
		rows.Release()
	}
	return err
}

// ddlOf returns the statements that make a table, on one line.
func ddlOf(t *testing.T, l *laketest.Lake, name string) string {
	t.Helper()
	rows, err := l.Exec(t.Context(), "SELECT GET_DDL('TABLE', ?)", name)
	laketest.Check(t, err)
	defer rows.Release()
	if !rows.Next() {
		t.Fatalf("GET_DDL gave no row: %v", rows.Err())
	}
	text := strings.Clone(rows.Record().Column(0).(*array.String).Value(0))
	return strings.TrimPrefix(strings.Join(strings.Fields(text), " "), "CREATE OR REPLACE ")
}

// lakeAfter returns a lake whose table T a script has made.
func lakeAfter(t *testing.T, dir, script string) *laketest.Lake {
	t.Helper()
	l := laketest.Open(t, dir, penstock.Options{})
	laketest.Check(t, runScript(t, l, script))
	var err error
	l.T, err = l.Table(t.Context(), "t")
	laketest.Check(t, err)
	return l
}

type goCall func(context.Context, *table.Table) error

func adding(c table.Column) goCall {
	return func(ctx context.Context, t *table.Table) error { return t.AddColumn(ctx, c) }
}

func renaming(from, to string) goCall {
	return func(ctx context.Context, t *table.Table) error { return t.RenameColumn(ctx, from, to) }
}

func dropping(name string) goCall {
	return func(ctx context.Context, t *table.Table) error { return t.DropColumn(ctx, name) }
}

func setting(o table.Options) goCall {
	return func(ctx context.Context, t *table.Table) error { return t.SetOptions(ctx, o) }
}

func TestAChangeIsTheSameFromGoAndFromAStatement(t *testing.T) {
	const (
		empty     = "CREATE TABLE t (a INT)"
		filled    = empty + "; INSERT INTO t VALUES (1)"
		clustered = "CREATE TABLE t (a INT, day DATE, c INT) CLUSTER BY (a, DATEADD(day, (a), t.day), 'a')"
	)
	for name, c := range map[string]struct {
		before  string
		inGo    goCall
		alter   string
		want    string // the table's DDL afterwards
		refusal string
	}{
		"add NOT NULL with no rows": {
			before: empty, inGo: adding(table.Column{Name: "B", Type: format.Int, NotNull: true}), alter: "ADD b INT NOT NULL",
			want: "TABLE T ( A INT, B INT NOT NULL );",
		},
		"add NOT NULL to rows": {
			before: filled, inGo: adding(table.Column{Name: "B", Type: format.Int, NotNull: true}), alter: "ADD b INT NOT NULL",
			refusal: "has no default for the rows",
		},
		"add a constant default to rows": {
			before: filled, inGo: adding(table.Column{Name: "B", Type: format.Int, Default: "7"}), alter: "ADD b INT DEFAULT 7",
			want: "TABLE T ( A INT, B INT DEFAULT 7 );",
		},
		"add a changing default to rows": {
			before: filled, inGo: adding(table.Column{Name: "B", Type: format.Date, Default: "CURRENT_DATE"}),
			alter: "ADD b DATE DEFAULT CURRENT_DATE", refusal: "must be a constant",
		},
		"add a default of another type": {
			before: empty, inGo: adding(table.Column{Name: "B", Type: format.Int, Default: "'x'"}), alter: "ADD b INT DEFAULT 'x'",
			refusal: "it is not a number",
		},
		"add NOT NULL with a default of NULL": {
			before: empty, inGo: adding(table.Column{Name: "B", Type: format.Int, NotNull: true, Default: "NULL"}),
			alter: "ADD b INT NOT NULL DEFAULT NULL", refusal: "its default is NULL",
		},
		"add AUTOINCREMENT to rows": {
			before: filled, inGo: adding(table.Column{Name: "B", Type: format.Int, AutoIncrement: table.AutoIncrement{Start: 1, Step: 1}}),
			alter: "ADD b INT AUTOINCREMENT", refusal: "cannot number the rows",
		},
		"add AUTOINCREMENT as text": {
			before: empty, inGo: adding(table.Column{Name: "B", Type: format.Varchar, AutoIncrement: table.AutoIncrement{Start: 1, Step: 1}}),
			alter: "ADD b TEXT AUTOINCREMENT", refusal: "needs an exact number",
		},
		"add a name that is taken": {
			before: empty, inGo: adding(table.Column{Name: "A", Type: format.Int}), alter: "ADD a INT", refusal: "is given twice",
		},
		"rename a column of the cluster key": {
			before: clustered, inGo: renaming("a", "Z"), alter: "RENAME COLUMN a TO z",
			want: `TABLE T ( Z INT, DAY DATE, C INT ) CLUSTER BY ("Z", DATEADD(day, ("Z"), t.day), 'a');`,
		},
		"rename a column that is named as a part of a date": {
			before: clustered, inGo: renaming("day", "Z"), alter: "RENAME COLUMN day TO z",
			want: `TABLE T ( A INT, Z DATE, C INT ) CLUSTER BY (a, DATEADD(day, (a), t."Z"), 'a');`,
		},
		"rename a column of a key": {
			before: "CREATE TABLE t (a INT PRIMARY KEY)", inGo: renaming("a", "Z"), alter: "RENAME COLUMN a TO z",
			want: "TABLE T ( Z INT NOT NULL, PRIMARY KEY (Z) );",
		},
		"rename to a name that is taken": {
			before: clustered, inGo: renaming("a", "C"), alter: "RENAME COLUMN a TO c", refusal: "is given twice",
		},
		"rename a missing column": {
			before: empty, inGo: renaming("B", "C"), alter: "RENAME COLUMN b TO c", refusal: `there is no column "B"`,
		},
		"drop a column of the cluster key": {
			before: clustered, inGo: dropping("a"), alter: "DROP COLUMN a", refusal: `needs column "A"`,
		},
		"drop a column beside the cluster key": {
			before: "CREATE TABLE t (a INT, b INT) CLUSTER BY (a)", inGo: dropping("b"), alter: "DROP COLUMN b",
			want: "TABLE T ( A INT ) CLUSTER BY (a);",
		},
		"drop a column of a key": {
			before: "CREATE TABLE t (a INT, b INT UNIQUE, PRIMARY KEY (a, b))", inGo: dropping("a"), alter: "DROP COLUMN a",
			want: "TABLE T ( B INT NOT NULL, UNIQUE (B) );",
		},
		"drop the only column": {
			before: empty, inGo: dropping("a"), alter: "DROP COLUMN a", refusal: "is the only one",
		},
		"evolve and redact": {
			before: empty, inGo: setting(table.Options{Evolve: true, RedactRejects: true}),
			alter: "SET ENABLE_SCHEMA_EVOLUTION = TRUE ERROR_LOGGING = FALSE",
			want:  "TABLE T ( A INT ) ENABLE_SCHEMA_EVOLUTION = TRUE ERROR_LOGGING = FALSE;",
		},
		"publish in Snowflake's catalog": {
			before: empty, inGo: setting(table.Options{Iceberg: true, IcebergCatalog: "snowflake"}), alter: "SET CATALOG = 'snowflake'",
			want: "ICEBERG TABLE T ( A INT );",
		},
		"move to another catalog": {
			before: "CREATE ICEBERG TABLE t (a INT) CATALOG = 'one' CATALOG_NAMESPACE = 'n'",
			inGo:   setting(table.Options{Iceberg: true, IcebergCatalog: "two"}), alter: "SET CATALOG = 'two'",
			want: "ICEBERG TABLE T ( A INT ) CATALOG = 'two';",
		},
		"stop publishing": {
			before: "CREATE ICEBERG TABLE t (a INT)", inGo: setting(table.Options{}), alter: "UNSET CATALOG", want: "TABLE T ( A INT );",
		},
		"a namespace with no catalog": {
			before: empty, inGo: setting(table.Options{Iceberg: true, IcebergNamespace: "n"}),
			alter: "SET CATALOG = 'SNOWFLAKE' CATALOG_NAMESPACE = 'n'", refusal: "needs an Iceberg catalog",
		},
		"a namespace with an empty part": {
			before: empty, inGo: setting(table.Options{Iceberg: true, IcebergCatalog: "c", IcebergNamespace: "n."}),
			alter: "SET CATALOG = 'c' CATALOG_NAMESPACE = 'n.'", refusal: "has an empty part",
		},
	} {
		for way, change := range map[string]func(*testing.T, *laketest.Lake) error{
			"Go":        func(t *testing.T, l *laketest.Lake) error { return c.inGo(t.Context(), l.T) },
			"statement": func(t *testing.T, l *laketest.Lake) error { return runScript(t, l, "ALTER TABLE t "+c.alter) },
		} {
			t.Run(name+"/"+way, func(t *testing.T) {
				l := lakeAfter(t, "", c.before)
				before := ddlOf(t, l, "t")
				err := change(t, l)
				if c.refusal != "" {
					laketest.Says(t, err, c.refusal)
					laketest.Equal(t, ddlOf(t, l, "t"), before)
					return
				}
				laketest.Check(t, err)
				laketest.Equal(t, ddlOf(t, l, "t"), c.want)
			})
		}
	}
}

func TestANewTableIsJudgedTheSameFromGoAndFromAStatement(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{})
	for columns, refusal := range map[string]string{
		"A INT, A INT":                `column "A" is given twice`,
		"A INT DEFAULT 'x'":           `column "A": default`,
		"A INT NOT NULL DEFAULT NULL": "its default is NULL",
	} {
		laketest.Says(t, laketest.Err(l.CreateTable(t.Context(), "t", laketest.Columns(columns))), refusal)
		laketest.Says(t, runScript(t, l, "CREATE TABLE t ("+columns+")"), refusal)
	}
	laketest.Says(t, runScript(t, l, "CREATE TABLE t (a INT DEFAULT NULL, PRIMARY KEY (a))"), "its default is NULL")

	// Go may declare what a statement made, and has to say that a primary key is NOT NULL.
	laketest.Check(t, runScript(t, l, "CREATE TABLE t (a INT PRIMARY KEY, b INT DEFAULT 1) ENABLE_SCHEMA_EVOLUTION = TRUE"))
	declare := func(columns string) error {
		return laketest.Err(l.CreateTable(t.Context(), "t", laketest.Columns(columns), table.Options{Evolve: true}))
	}
	laketest.Check(t, declare("a INT NOT NULL, b INT DEFAULT 1"))
	laketest.Says(t, declare("a INT, b INT DEFAULT 1"), `its column 1 is "A" INT NOT NULL`)
}

func TestTruncateAndDropAreTheSameFromGoAndFromAStatement(t *testing.T) {
	for _, inGo := range []bool{true, false} {
		l := laketest.New(t, "a INT")
		do := func(call func(context.Context) error, statement string) {
			if inGo {
				laketest.Check(t, call(t.Context()))
			} else {
				laketest.Check(t, runScript(t, l, statement))
			}
		}
		l.Put("1", "1\n")
		l.Load(pipe.Copy{})
		do(l.T.Truncate, "TRUNCATE t")
		laketest.Equal(t, l.Rows(), "")
		l.Load(pipe.Copy{})
		laketest.Equal(t, l.Rows(), "1")
		do(l.T.Drop, "DROP TABLE t")
		laketest.Is(t, laketest.Err(l.Table(t.Context(), "t")), penstock.ErrNotFound)
	}
}

func TestLikeTakesARenameFromGoAndLeavesThePublishing(t *testing.T) {
	l := lakeAfter(t, "", "CREATE TRANSIENT ICEBERG TABLE t (a INT, b INT UNIQUE) CLUSTER BY (a)")
	laketest.Check(t, l.T.RenameColumn(t.Context(), "a", "Z"))
	laketest.Check(t, runScript(t, l, "CREATE TABLE u LIKE t"))
	laketest.Equal(t, ddlOf(t, l, "u"), `TABLE U ( Z INT, B INT, UNIQUE (B) ) CLUSTER BY ("Z");`)
}

func TestAStaleClusterKeyLosesTheTermsOfItsMissingColumns(t *testing.T) {
	laketest.SQLiteOnly(t)
	for stale, repaired := range map[string]string{"(gone)": "", "(gone + b, ABS(b))": " CLUSTER BY (ABS(b))"} {
		ctx, dir := t.Context(), t.TempDir()
		l := lakeAfter(t, dir, "CREATE TABLE t (a INT, b INT)")
		storeClusterKey(t, dir, stale)

		laketest.Equal(t, ddlOf(t, l, "t"), "TABLE T ( A INT, B INT )"+repaired+";")
		laketest.Check(t, runScript(t, l, "CREATE TABLE u LIKE t; ALTER TABLE t DROP COLUMN a"))
		laketest.Equal(t, ddlOf(t, l, "u"), "TABLE U ( A INT, B INT )"+repaired+";")

		// A new column of the old name is not the one that the key meant.
		laketest.Check(t, l.T.AddColumn(ctx, table.Column{Name: "GONE", Type: format.Int}))
		laketest.Equal(t, ddlOf(t, l, "t"), "TABLE T ( B INT, GONE INT )"+repaired+";")
	}
}

// storeClusterKey gives the table T a key with no check, as format version 1 could leave one.
func storeClusterKey(t *testing.T, dir, key string) {
	t.Helper()
	ctx := t.Context()
	c, err := catalog.OpenFile(ctx, filepath.Join(dir, "catalog.db"))
	laketest.Check(t, err)
	defer func() { laketest.Check(t, c.Close()) }()
	name, err := catalog.ParseName("t")
	laketest.Check(t, err)
	stored, err := catalog.Find[catalog.TableDefinition](ctx, c, name)
	laketest.Check(t, err)
	laketest.Check(t, catalog.Redefine(ctx, c, stored, func(current *catalog.Table) error {
		current.Definition.Properties = catalog.Properties{"CLUSTER_BY": key}
		return nil
	}))
}
