package durable

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"time"
)

// TemporaryPrefix starts the name of a file that a local backend has not committed.
const TemporaryPrefix = ".penstock-tmp-"

// TemporaryName returns a new name that holds a time of the system's clock. The file's
// own time cannot tell its age, since a backend sets that back just before it commits.
func TemporaryName(now time.Time) string {
	return fmt.Sprintf("%s%d-%s", TemporaryPrefix, now.Unix(), rand.Text())
}

// LastUse returns when a temporary file was named or written to, whichever is later.
func LastUse(info fs.FileInfo) time.Time {
	var seconds int64
	if _, err := fmt.Sscanf(info.Name(), TemporaryPrefix+"%d-", &seconds); err != nil {
		return info.ModTime() // the name holds no time
	}
	if named := time.Unix(seconds, 0); named.After(info.ModTime()) {
		return named
	}
	return info.ModTime()
}
