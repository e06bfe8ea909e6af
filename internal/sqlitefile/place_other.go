//go:build !linux && !darwin && !freebsd && !windows

package sqlitefile

// networkFileSystem detects none on this system.
func networkFileSystem(string) (string, error) { return "", nil }
