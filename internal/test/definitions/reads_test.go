package definitions

import (
	"context"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
)

// A catalog that does not answer must not pass for a lake that lacks something.
func TestAFailedReadIsNeverAnAnswer(t *testing.T) {
	l := openFaulty(t, newTemplate(t), fixedOptions())
	put(t, l.DB, "s", "bad.csv", "id,city\nfive,Riga\n6,Bern\n")
	query(t, l, `COPY INTO t FROM @s ON_ERROR = CONTINUE; ALTER PIPE shop.raw.orders REFRESH`)
	laketest.Check(t, l.Drain(t.Context()))
	const since = `START_TIME => '2025-01-01'::TIMESTAMP_LTZ`
	for _, statement := range []string{
		`SELECT * FROM t`, `SELECT * FROM v`, `SELECT $1 FROM @s`, `SELECT * FROM DIRECTORY(@s)`, `LIST @%t`,
		`SELECT CURRENT_DATABASE(), CURRENT_SCHEMA()`, `SELECT SYSTEM$PIPE_STATUS('p')`,
		`SHOW TABLES`, `SHOW VIEWS`, `SHOW STAGES`, `SHOW PIPES`, `SHOW FILE FORMATS`, `SHOW CHANNELS`, `SHOW SCHEMAS`, `SHOW INTEGRATIONS`,
		`SHOW COLUMNS`, `SHOW PRIMARY KEYS`, `SELECT GET_DDL('DATABASE', 'shop')`, `SELECT * FROM information_schema.pipes`,
		`SELECT * FROM information_schema.stages`, `SELECT * FROM snowflake.account_usage.pipe_usage_history`,
		`DESCRIBE TABLE t`, `DESCRIBE VIEW v`, `DESCRIBE STAGE s`, `DESCRIBE PIPE p`, `DESCRIBE SCHEMA shop.raw`, `DESCRIBE DATABASE shop`,
		`SELECT * FROM information_schema.tables`, `SELECT * FROM information_schema.columns`, `SELECT * FROM information_schema.load_history`,
		`SELECT * FROM snowflake.account_usage.copy_history`, `SELECT * FROM ERROR_TABLE(t)`,
		`SELECT * FROM TABLE(COPY_HISTORY(TABLE_NAME => 'shop.raw.orders', ` + since + `))`,
		`SELECT * FROM TABLE(VALIDATE_PIPE_LOAD(PIPE_NAME => 'p', ` + since + `))`,
		`SELECT * FROM TABLE(PIPE_USAGE_HISTORY('2025-03-01'::TIMESTAMP_LTZ, '2025-03-02'::TIMESTAMP_LTZ))`,
		`SELECT * FROM TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'f'))`,
		`COPY INTO t FROM @s VALIDATION_MODE = RETURN_ALL_ERRORS`, `COPY INTO t FROM @s`,
		`COPY INTO @~ FROM t VALIDATION_MODE = RETURN_ROWS`, `COPY INTO @~ FROM v VALIDATION_MODE = RETURN_ROWS`,
	} {
		want := query(t, l, statement)
		for n, struck := 0, true; struck; n++ {
			var got []string
			var err error
			struck, err = l.with(t, failBegin, n, func(ctx context.Context) error {
				rows, err := l.Exec(ctx, statement)
				if err != nil {
					return err
				}
				defer rows.Release()
				for rows.Next() {
					got = append(got, laketest.Render(rows.Record())...)
				}
				return rows.Err()
			})
			if err != nil && !strings.Contains(err.Error(), errInjected.Error()) {
				t.Errorf("%s: the failure of transaction %d became another error: %v", statement, n, err)
			}
			if err == nil && strings.Join(got, " ") != want {
				t.Errorf("%s: the failure of transaction %d changed the rows:\n got %s\nwant %s", statement, n, got, want)
			}
		}
	}
}
