package main

import "testing"

func TestAStatementEndsAtASemicolonOutsideQuotesAndComments(t *testing.T) {
	for text, want := range map[string]bool{
		"":                             true,
		"-- it's a comment":            true,
		"SELECT 1; -- it's done":       true,
		"SELECT 'it''s', 'a\\'', a$$;": true,
		"PUT file:///in/*.csv @s;":     true,
		"LIST @s/a--b;":                true,
		"SELECT /* ' */ $$'$$;":        true,
		"SELECT 1":                     false,
		"SELECT 1; SELECT":             false,
		"SELECT 1 -- ;":                false,
		"SELECT 1 // ;":                false,
		"SELECT /* ;":                  false,
		"SELECT 'a;":                   false,
		"SELECT 'a\\';":                false,
		`SELECT "a;`:                   false,
		"SELECT $$a;":                  false,
	} {
		if isComplete(text+"\n") != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
