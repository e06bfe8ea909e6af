package catalog

import (
	"bytes"
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/testenv"
)

func TestErasureReachesWhatWorkersReport(t *testing.T) {
	c, _ := openTable(t)
	holds := func(message []byte) bool { return bytes.Contains(message, []byte("zelda")) }
	reports := map[string]WorkerReport{"pipe": {Cause: "of zelda", EventError: "about zelda"}}
	check(t, c.ReportWorker(t.Context(), "worker", time.Hour, reports))
	for _, want := range []int64{2, 0} {
		found, err := c.HasMessage(t.Context(), holds)
		check(t, err)
		count, err := c.EraseMessages(t.Context(), holds)
		check(t, err)
		if count != want || found != (want > 0) {
			t.Errorf("found: %v, and %d messages were erased; want %d", found, count, want)
		}
	}
}

func TestATableThatPostgresSkipsIsAnError(t *testing.T) {
	db := testenv.Postgres(t)
	schema := (&postgres{schema: testenv.Schema(t)}).quotedSchema()
	conn, err := db.Conn(t.Context())
	check(t, err)
	defer func() { check(t, conn.Close()) }()
	mustRun(t, conn, `CREATE SCHEMA `+schema+`; CREATE TABLE `+schema+`.t (id BIGINT)`)
	check(t, rewriteStep(schema+".t")(t.Context(), conn))

	mustRun(t, conn, `SET ROLE pg_read_all_data`)
	defer mustRun(t, conn, `RESET ROLE`)
	err = rewriteStep(schema+".t")(t.Context(), conn)
	if err == nil || !strings.Contains(err.Error(), "the role that owns") {
		t.Errorf("a role that does not own the table got the error %v", err)
	}
}

func mustRun(t *testing.T, conn *sql.Conn, statement string) {
	t.Helper()
	_, err := conn.ExecContext(t.Context(), statement)
	check(t, err)
}
