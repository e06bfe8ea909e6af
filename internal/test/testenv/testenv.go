// Package testenv finds what some tests need beyond Go. Such a test is skipped
// where that is missing, except in CI, where a skip would hide a failure.
package testenv

import (
	"net"
	"net/url"
	"os"
	"path/filepath"
	"testing"
)

// Python returns a Python that has duckdb, pyarrow, pyiceberg, fastavro and cramjam.
func Python(t testing.TB) string {
	t.Helper()
	python := os.Getenv("PENSTOCK_PYTHON")
	if python == "" {
		Missing(t, "PENSTOCK_PYTHON does not name a Python with duckdb, pyarrow, pyiceberg, fastavro and cramjam")
	}
	return python
}

// Server returns the URL of the server that a variable names, which must be on loopback.
func Server(t testing.TB, variable, what string) string {
	t.Helper()
	address := os.Getenv(variable)
	if address == "" {
		Missing(t, variable+" does not name "+what+", which .ci/run starts")
	}
	if u, err := url.Parse(address); err != nil || !net.ParseIP(u.Hostname()).IsLoopback() {
		t.Fatalf("%s must be a URL such as http://127.0.0.1:5000", variable)
	}
	return address
}

// Corpus returns the folder of one set of public test files. The sets are in
// $PENSTOCK_CORPORA, or else in shared/corpora beside the checkout.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	corpora := os.Getenv("PENSTOCK_CORPORA")
	if corpora == "" {
		corpora = filepath.Join(Root(t), "..", "shared", "corpora")
	}
	dir := filepath.Join(corpora, name)
	if _, err := os.Stat(dir); err != nil {
		Missing(t, "the "+name+" files are not in "+corpora)
	}
	return dir
}

// Scripts returns the folder of statement scripts that lies beside the corpora.
func Scripts(t testing.TB) string {
	t.Helper()
	return Corpus(t, filepath.Join("..", "scripts"))
}

// Root returns the top folder of the checkout, from either module.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "CONTRIBUTING.md")); err == nil {
			return dir
		}
	}
	t.Fatalf("no CONTRIBUTING.md above the test's folder (%v)", err)
	return ""
}

// Missing skips a test for lack of something, or in CI fails it.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("PENSTOCK_NO_SKIP") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}
