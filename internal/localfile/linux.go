//go:build linux

package localfile

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Descriptor is a file that is open for reading only. It is a WriterProbe.
//
// Linux refuses a read lease on a file that any process has open for writing, so
// to ask for a lease and give it back tells at once. Only the file's owner, or a
// process with CAP_LEASE, may ask.
type Descriptor uintptr

// KnownOpen implements WriterProbe.
func (d Descriptor) KnownOpen() bool {
	return errors.Is(d.tryLease(), unix.EAGAIN) && !d.isShared()
}

// KnownClosed implements WriterProbe.
func (d Descriptor) KnownClosed() bool { return d.tryLease() == nil && !d.isShared() }

func (d Descriptor) tryLease() error {
	// A writer that comes during the lease sends a signal, by default SIGIO, which
	// can end a process. The Go runtime sends itself SIGURG all the time.
	if _, err := unix.FcntlInt(uintptr(d), unix.F_SETSIG, int(unix.SIGURG)); err != nil {
		return err
	}
	if _, err := unix.FcntlInt(uintptr(d), unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		return err
	}
	_, err := unix.FcntlInt(uintptr(d), unix.F_SETLEASE, unix.F_UNLCK)
	return err
}

// isShared reports whether other hosts may write to the file system. A lease
// proves nothing there: NFS and SMB refuse one for reasons of their own, and
// FUSE sees only the writers of this host.
func (d Descriptor) isShared() bool {
	var stat unix.Statfs_t
	if err := unix.Fstatfs(int(d), &stat); err != nil {
		return true
	}
	switch uint32(stat.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC,
		unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC, unix.OCFS2_SUPER_MAGIC:
		return true
	default:
		return false
	}
}

// Created returns when a file came into being on its file system, whatever
// modification time it was given. Where no birth time is kept, the time of the
// last change to the inode stands in. That is the second choice because a chmod
// or a chown moves it too.
func Created(path string) (time.Time, error) {
	var extended unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME, &extended)
	if err == nil && extended.Mask&unix.STATX_BTIME != 0 {
		return time.Unix(extended.Btime.Sec, int64(extended.Btime.Nsec)), nil
	}
	return changed(path)
}

// IsKnownClosed is KnownClosed for the file at a path.
func IsKnownClosed(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	return Descriptor(file.Fd()).KnownClosed(), file.Close()
}
