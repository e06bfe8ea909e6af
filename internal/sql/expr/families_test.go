package expr

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestEveryFunctionIsInAGoldenScript(t *testing.T) {
	paths, _ := filepath.Glob("../statement/testdata/statements/functions_*.sql")
	word, written := regexp.MustCompile(`\w+`), map[string]bool{}
	for _, path := range paths {
		script, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, w := range word.FindAllString(string(script), -1) {
			written[w] = true
		}
	}
	for name := range builtIn() {
		if word.FindString(name) == name && !written[name] {
			t.Errorf("no script calls %s", name)
		}
	}
}

func TestAllowedInCopy(t *testing.T) {
	for name, want := range map[string]bool{
		"+": true, "UNARY -": true, "CASE OF": true, "SUBSTR": true, "TO_TIMESTAMP_TZ": true, "IS_TIMESTAMP_NTZ": true,
		"UPPER": false, "DATE_TRUNC": false, "COALESCE": false, "TO_TIMESTAMP_MINE": false,
	} {
		if AllowedInCopy(name) != want {
			t.Errorf("%s: got %v", name, !want)
		}
	}
	for _, name := range copyFunctions {
		if !IsBuiltIn(name) && name != "CAST" && name != "TRY_CAST" {
			t.Errorf("%s is allowed, and is no function", name)
		}
	}
}
