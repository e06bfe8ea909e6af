//go:build !linux

package localfile

import "time"

// Descriptor is a file that is open for reading only. It is a WriterProbe that
// never knows, since only Linux has leases.
type Descriptor uintptr

// KnownOpen implements WriterProbe.
func (Descriptor) KnownOpen() bool { return false }

// KnownClosed implements WriterProbe.
func (Descriptor) KnownClosed() bool { return false }

// Created returns the latest time at which a file may have come into being,
// whatever modification time it was given. The birth time of macOS is of no use,
// since it follows a modification time that is set back.
func Created(path string) (time.Time, error) { return changed(path) }

// IsKnownClosed is false, since only Linux tells.
func IsKnownClosed(string) (bool, error) { return false, nil }
