// Package localfile asks the system what a local file's size and times do not
// show: whether a writer has it open, and when it came into being. It also
// has the rules by which a lake uses a local folder.
package localfile

import "io"

// WriterProbe is an open file that may know whether a process has it open for
// writing. Both methods return false where the system does not tell.
type WriterProbe interface {
	KnownOpen() bool
	KnownClosed() bool
}

// KnownOpen reports whether a process is known to have the file open for writing.
func KnownOpen(file io.ReaderAt) bool {
	probe, ok := file.(WriterProbe)
	return ok && probe.KnownOpen()
}

// KnownClosed reports whether it is known that no process has the file open for writing.
func KnownClosed(file io.ReaderAt) bool {
	probe, ok := file.(WriterProbe)
	return ok && probe.KnownClosed()
}
