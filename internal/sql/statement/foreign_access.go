package statement

import (
	"slices"

	"github.com/penstock/penstock/internal/sql/syntax"
)

// There are no stored users or roles, so most statements on them do nothing. That
// is harmless for one which gives access. One that takes access away is refused,
// since whoever ran it would believe that a REST caller is locked out.

var (
	revokingPhrases = []string{
		"REVOKE", "DROP USER", "DROP ROLE", "DROP DATABASE ROLE",
		"CREATE OR REPLACE USER", "CREATE OR REPLACE ROLE", "CREATE OR REPLACE DATABASE ROLE", "CREATE OR ALTER USER",
	}
	// harmlessUserProperties decide neither whether a user can log in, nor what it may do.
	harmlessUserProperties = []string{
		"COMMENT", "DISPLAY_NAME", "FIRST_NAME", "MIDDLE_NAME", "LAST_NAME", "EMAIL",
		"DEFAULT_WAREHOUSE", "DEFAULT_NAMESPACE", "DEFAULT_ROLE", "DEFAULT_SECONDARY_ROLES", "QUERY_TAG", "TIMEZONE",
	}
)

// refuseRevocation fails the parser at a statement that would take access away. It consumes nothing.
func refuseRevocation(p *syntax.Parser) {
	what := revocation(p)
	if what == "" {
		return
	}
	p.Fail(p.Peek().Errorf(syntax.CodeUnsupported,
		"%s is not supported, since it would take no access away: users and roles are not stored, and rest.User says what each REST caller may do", what))
}

// revocation names the next statement if it can take access away, and else returns "".
func revocation(p *syntax.Parser) string {
	if i := slices.IndexFunc(revokingPhrases, p.Is); i >= 0 {
		return revokingPhrases[i]
	}
	if p.Is("GRANT OWNERSHIP") && findWords(p, "REVOKE", "CURRENT", "GRANTS") >= 0 {
		return "REVOKE CURRENT GRANTS"
	}
	if p.Is("ALTER USER") && !altersOnlyHarmlessProperties(p) {
		return "this ALTER USER"
	}
	return ""
}

// altersOnlyHarmlessProperties looks at an ALTER USER. Its other forms, such as
// RENAME TO and RESET PASSWORD, all bear on logging in.
func altersOnlyHarmlessProperties(p *syntax.Parser) bool {
	isHarmless := func(t syntax.Token) bool { return slices.ContainsFunc(harmlessUserProperties, t.Is) }
	if unset := findWords(p, "UNSET"); unset >= 0 {
		for i := unset + 1; p.PeekAt(i).Kind != syntax.End; i++ {
			if t := p.PeekAt(i); !t.Is(",") && !isHarmless(t) {
				return false
			}
		}
		return true
	}
	set := findWords(p, "SET")
	if set < 0 || !p.PeekAt(set+2).Is("=") {
		return false
	}
	for i := set + 1; p.PeekAt(i).Kind != syntax.End; i++ {
		property, value := p.PeekAt(i), p.PeekAt(i+2)
		enables := property.Is("DISABLED") && value.Is("FALSE")
		if p.PeekAt(i+1).Is("=") && !isHarmless(property) && !enables {
			return false
		}
	}
	return true
}

// findWords returns how many tokens come before those words in the rest of the statement, or -1.
func findWords(p *syntax.Parser, words ...string) int {
	for i := 0; p.PeekAt(i).Kind != syntax.End; i++ {
		matched := 0
		for matched < len(words) && p.PeekAt(i+matched).Is(words[matched]) {
			matched++
		}
		if matched == len(words) {
			return i
		}
	}
	return -1
}
