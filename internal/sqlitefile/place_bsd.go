//go:build darwin || freebsd

package sqlitefile

import "golang.org/x/sys/unix"

// networkFileSystem returns the type of the folder's file system if that is not local, and else "".
func networkFileSystem(folder string) (string, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(folder, &stat); err != nil {
		return "", err
	}
	if stat.Flags&unix.MNT_LOCAL != 0 {
		return "", nil
	}
	return unix.ByteSliceToString(stat.Fstypename[:]), nil
}
