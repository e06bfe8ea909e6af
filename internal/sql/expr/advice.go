package expr

import (
	"fmt"
	"strings"
)

// functionAdvice suggests a function only for a slip of the keys. Functions have many
// short names that are alike, so a looser match would name one that does something else.
func functionAdvice(name string, known []string) string {
	const shortest = 4
	letters := func(s string) string { return strings.ToUpper(strings.ReplaceAll(s, "_", "")) }
	typed := letters(name)
	for _, candidate := range known {
		meant := letters(candidate)
		if len(typed) >= shortest && meant != "" && typed[0] == meant[0] && differByOneSlip(typed, meant) {
			return fmt.Sprintf("; did you mean %s?", candidate)
		}
	}
	return "; docs/functions.md lists the functions, and says how to add one in Go"
}

// differByOneSlip allows one letter that is wrong, extra or missing, or two that are swapped.
func differByOneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= 1
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
	return swapped || a[1:] == b[1:] || a[1:] == b || a == b[1:]
}
