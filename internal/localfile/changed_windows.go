package localfile

import (
	"os"
	"syscall"
	"time"
)

// changed returns a file's creation time, which on Windows is that of its copy.
func changed(path string) (time.Time, error) {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}, err
	}
	return time.Unix(0, info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()), nil
}
