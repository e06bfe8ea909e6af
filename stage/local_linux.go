package stage

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/penstock/penstock/internal/localfile"
)

// openLinkFree opens a checked path in one system call, where an [os.Root] takes
// five or more. The kernel refuses every link on the way, so the path cannot
// leave dir. On any failure the caller asks the root, which gives the answer.
func openLinkFree(dir, path string) (source, bool) {
	fd, err := openRefusingLinks(dir, path, unix.O_RDONLY|unix.O_LARGEFILE|openWithoutWaiting)
	if err != nil {
		return nil, false
	}
	return &descriptor{fd: fd}, true
}

// statLinkFree is to a stat of a regular file what openLinkFree is to an open.
func statLinkFree(dir, path string) (s stamp, modified time.Time, ok bool) {
	fd, err := openRefusingLinks(dir, path, unix.O_PATH)
	if err != nil {
		return s, modified, false
	}
	s, modified, err = statDescriptor(fd)
	_ = unix.Close(fd) // nothing was written
	return s, modified, err == nil
}

func openRefusingLinks(dir, path string, flags uint64) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, dir+"/"+path, &unix.OpenHow{Flags: flags | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func statDescriptor(fd int) (s stamp, modified time.Time, err error) {
	var stat unix.Stat_t
	err = unix.Fstat(fd, &stat)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstat(fd, &stat)
	}
	if err != nil {
		return s, modified, err
	}
	return regularStamp(&stat)
}

// statInFolder spares a listing the cost of an [os.Root]. It fails on anything but a regular file.
func statInFolder(folder *os.File, name string) (s stamp, modified time.Time, ok bool) {
	var stat unix.Stat_t
	if err := unix.Fstatat(int(folder.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return s, modified, false
	}
	s, modified, err := regularStamp(&stat)
	return s, modified, err == nil
}

func regularStamp(stat *unix.Stat_t) (s stamp, modified time.Time, err error) {
	if stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return s, modified, errNotRegular
	}
	return stamp{stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), int64(stat.Ino)}, time.Unix(stat.Mtim.Unix()), nil
}

// descriptor spares a tiny file the set-up of an [os.File].
type descriptor struct {
	mu sync.RWMutex // Close waits for reads, as its number may be reused at once
	fd int          // -1 once closed, which every call refuses

	first        sync.Once // of the calls of version, which nearly always find the same stamp
	firstStamp   stamp
	firstVersion string
}

func (d *descriptor) ReadAt(p []byte, off int64) (int, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	total := 0
	for total < len(p) {
		switch n, err := unix.Pread(d.fd, p[total:], off+int64(total)); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return total, err
		case n == 0:
			return total, io.EOF
		default:
			total += n
		}
	}
	return total, nil
}

func (d *descriptor) version() (string, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	s, _, err := statDescriptor(d.fd)
	if err != nil {
		return "", err
	}
	d.first.Do(func() { d.firstStamp, d.firstVersion = s, s.String() })
	if s == d.firstStamp {
		return d.firstVersion, nil
	}
	return s.String(), nil
}

func (d *descriptor) KnownOpen() bool { return d.ask(localfile.Descriptor.KnownOpen) }

func (d *descriptor) KnownClosed() bool { return d.ask(localfile.Descriptor.KnownClosed) }

func (d *descriptor) ask(question func(localfile.Descriptor) bool) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return question(localfile.Descriptor(d.fd))
}

func (d *descriptor) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	fd := d.fd
	d.fd = -1
	return unix.Close(fd)
}
