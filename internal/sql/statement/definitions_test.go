package statement_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table"
)

// definitionResult returns the lines that a golden script would have for the last statement.
func definitionResult(t *testing.T, l *laketest.Lake, script string, args ...any) string {
	t.Helper()
	rows, err := l.Exec(t.Context(), script, args...)
	if err == nil {
		defer rows.Release()
	}
	return strings.Join(showResult(rows, err), "\n")
}

const queueIntegration = `CREATE NOTIFICATION INTEGRATION i TYPE = QUEUE NOTIFICATION_PROVIDER = GCP_PUBSUB GCP_PUBSUB_SUBSCRIPTION_NAME = 's' `

func TestIntegrationsKeepNoSecret(t *testing.T) {
	laketest.SQLiteOnly(t)
	dir := t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{})
	laketest.Equal(t, strings.Contains(definitionResult(t, l, queueIntegration+`CREDENTIALS = (GCP_ACCESS_TOKEN = 'hunter2')`), "successfully created"), true)
	for _, script := range []string{
		`ALTER INTEGRATION i SET CREDENTIALS = (GCP_ACCESS_TOKEN = 'hunter2'); DESC INTEGRATION i`,
		`ALTER INTEGRATION i SET CREDENTIALS = (KEY = 'hunter2')`,
		`ALTER INTEGRATION i SET CREDENTIALS = (GCP_ACCESS_TOKEN = ('hunter2'))`,
		`ALTER INTEGRATION i SET CREDENTIALS = 'hunter2'; SHOW INTEGRATIONS`,
		`ALTER INTEGRATION i SET CREDENTIAL = (GCP_ACCESS_TOKEN = 'hunter2')`,
		`ALTER INTEGRATION i SET CREDENTIALS = (GCP_ACCESS_TOKEN 'hunter2')`,
		`ALTER INTEGRATION i SET ENDPOINT = 'me:hunter2@localhost'`,
	} {
		if shown := definitionResult(t, l, script); strings.Contains(shown, "hunter2") {
			t.Errorf("%s shows the secret: %s", script, shown)
		}
	}
	files, _ := filepath.Glob(filepath.Join(dir, "catalog.db*"))
	var stored []byte
	for _, file := range files {
		content, err := os.ReadFile(file)
		laketest.Check(t, err)
		stored = append(stored, content...)
	}
	laketest.Equal(t, bytes.Contains(stored, []byte("GCP_PUBSUB")), true)
	laketest.Equal(t, bytes.Contains(stored, []byte("hunter2")), false)
}

func TestStrictModeRefusesOurIntegrations(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{StrictStatements: true})
	for _, script := range []string{
		queueIntegration + `ENDPOINT = 'localhost'`,
		queueIntegration + `CREDENTIALS = (GCP_ACCESS_TOKEN = 'k')`,
		`CREATE NOTIFICATION INTEGRATION i TYPE = QUEUE NOTIFICATION_PROVIDER = AWS_SQS AWS_SQS_URL = 'q'`,
	} {
		laketest.Says(t, laketest.Err(l.Exec(t.Context(), script)), "strict mode is on")
	}
	laketest.Equal(t, definitionResult(t, l, queueIntegration), "Integration I successfully created.")
}

func TestBoundValuesInDefinitionsStayData(t *testing.T) {
	const hostile = `'); DROP TABLE t; -- \`
	l := laketest.Open(t, "", penstock.Options{})
	got := definitionResult(t, l, `
		CREATE TABLE IDENTIFIER(:2) (a TEXT DEFAULT :1 COMMENT :1) COMMENT = :1;
		GRANT ALL ON TABLE IDENTIFIER(:2) TO ROLE r;
		CREATE VIEW v AS SELECT :1 AS a;
		SELECT * FROM v`, hostile, `"a.b"`)
	laketest.Equal(t, got[:len(hostile)+2], "A\n"+hostile)
	laketest.Equal(t, strings.Contains(definitionResult(t, l, `SHOW TABLES`), "|a.b|PENSTOCK|PUBLIC|TABLE|"+hostile+"|"), true)
	laketest.Equal(t, strings.Contains(definitionResult(t, l, `DESC TABLE "a.b"`), `|'''); DROP TABLE t; -- \\'|N|N|NULL|NULL|`+hostile+"|"), true)
}

func TestStatementsAndGoShareDefinitions(t *testing.T) {
	l, ctx := laketest.Open(t, "", penstock.Options{}), t.Context()
	definitionResult(t, l, `CREATE TABLE t (id INT PRIMARY KEY, b TEXT UNIQUE) COMMENT = 'kept'; CREATE VIEW v AS SELECT 1 AS a`)
	columns := []table.Column{{Name: "id", Type: "INT", NotNull: true}, {Name: "b", Type: "TEXT"}}
	made, err := l.CreateTable(ctx, "t", columns)
	laketest.Check(t, err)
	laketest.Check(t, made.DropColumn(ctx, "b"))
	laketest.Says(t, laketest.Err(l.Exec(ctx, `ALTER TABLE t ADD b TEXT; ALTER TABLE t DROP UNIQUE (b)`)), "has no UNIQUE (b)")
	laketest.Says(t, laketest.Err(l.CreateTable(ctx, "v", columns)), `view "v" already exists`)

	// Go makes the database and the schema that a name needs.
	laketest.Check(t, laketest.Err(l.CreateTable(ctx, "shop.landing.t", columns)))
	laketest.Equal(t, definitionResult(t, l, `USE shop.public; DROP DATABASE shop`), "SHOP successfully dropped.")
	laketest.Is(t, laketest.Err(l.Table(ctx, "shop.landing.t")), penstock.ErrNotFound)
}
