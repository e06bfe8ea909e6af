//go:build !unix

package sqlitefile

// mayWrite leaves it to SQLite to find out.
func mayWrite(string) bool { return true }
