//go:build unix

package localfile

import (
	"time"

	"golang.org/x/sys/unix"
)

// changed returns the time of the last change to a file's inode.
func changed(path string) (time.Time, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return time.Time{}, err
	}
	return time.Unix(stat.Ctim.Unix()), nil
}
