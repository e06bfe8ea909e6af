package statement_test

import (
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
)

func TestAStatementThatWouldTakeAccessAwayIsRefused(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{})
	for _, script := range []string{
		"revoke insert on table t from role r", "REVOKE ROLE r FROM USER u", "GRANT OWNERSHIP ON PIPE p TO ROLE r REVOKE CURRENT GRANTS",
		"DROP USER IF EXISTS u", "DROP ROLE r", "DROP DATABASE ROLE r", "CREATE OR REPLACE USER u", "CREATE OR REPLACE ROLE r",
		"ALTER USER u SET DISABLED = TRUE", "ALTER USER u SET COMMENT = 'gone', DISABLED = TRUE", "ALTER USER u SET DAYS_TO_EXPIRY = 0",
		"ALTER USER u SET RSA_PUBLIC_KEY = 'new'", "ALTER USER u UNSET COMMENT, RSA_PUBLIC_KEY_2", "ALTER USER u RENAME TO v",
		"ALTER USER u RESET PASSWORD", "ALTER USER u SET AUTHENTICATION POLICY p", "ALTER USER u REMOVE PROGRAMMATIC ACCESS TOKEN k",
	} {
		t.Run(script, func(t *testing.T) { laketest.Says(t, laketest.Err(l.Exec(t.Context(), script)), "rest.User") })
	}
	for _, script := range []string{
		"GRANT ROLE r TO USER u", "GRANT OWNERSHIP ON PIPE p TO ROLE r COPY CURRENT GRANTS", "CREATE USER IF NOT EXISTS u", "CREATE ROLE r",
		"ALTER USER u SET DEFAULT_ROLE = r COMMENT = 'DISABLED = TRUE'", "ALTER USER u SET DISABLED = FALSE", "ALTER USER u UNSET EMAIL, COMMENT",
		"ALTER ROLE r SET COMMENT = 'REVOKE'", "DROP WAREHOUSE w",
	} {
		rows, err := l.Exec(t.Context(), script)
		laketest.Check(t, err)
		laketest.Equal(t, len(rows.Notices()), 1)
		rows.Release()
	}
}
