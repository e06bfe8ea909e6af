package sqlitefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// networkFileSystem returns the type of the folder's file system if hosts can share
// it, and else "". It reads the table of mounts, since statfs calls all of FUSE one type.
func networkFileSystem(folder string) (string, error) {
	var stat unix.Stat_t
	if err := unix.Stat(folder, &stat); err != nil {
		return "", err
	}
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return "", nil // a sandbox may hide the table
	}
	if err != nil {
		return "", err
	}
	device := uint64(stat.Dev) //nolint:unconvert // it has 32 bits on some processors
	return networkMount(string(mounts), fmt.Sprintf("%d:%d", unix.Major(device), unix.Minor(device))), nil
}

// networkMount looks a device up in the text of /proc/self/mountinfo.
func networkMount(mounts, device string) string {
	for line := range strings.Lines(mounts) {
		mount, source, _ := strings.Cut(line, " - ")
		fields := strings.Fields(mount)
		kind, _, _ := strings.Cut(source, " ")
		if len(fields) > 2 && fields[2] == device && isNetworkType(kind) {
			return kind
		}
	}
	return ""
}

// isNetworkType leaves out 9p and virtiofs, by which containers and virtual
// machines reach the disks of their own host.
func isNetworkType(kind string) bool {
	return slices.Contains([]string{
		"nfs", "nfs4", "cifs", "smb3", "afs", "ceph", "lustre", "gpfs", "beegfs", "gfs2", "ocfs2",
		"fuse.sshfs", "fuse.glusterfs", "fuse.ceph-fuse", "fuse.juicefs", "fuse.s3fs", "fuse.gcsfuse", "fuse.rclone",
	}, kind)
}
