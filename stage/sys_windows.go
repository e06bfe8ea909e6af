package stage

import "io/fs"

// Windows keeps pipes and devices out of folders.
const openWithoutWaiting = 0

// systemStamp has nothing to add: a FileInfo shows neither the change time nor
// the file's id, and the creation time carries over to a file's replacement.
func systemStamp(fs.FileInfo) (changed, identity int64) { return 0, 0 }
