package sqlitefile

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

// networkFileSystem describes the folder's drive if that is remote, and else returns "".
func networkFileSystem(folder string) (string, error) {
	root, err := windows.UTF16PtrFromString(filepath.VolumeName(folder) + `\`)
	if err != nil {
		return "", err
	}
	if windows.GetDriveType(root) != windows.DRIVE_REMOTE {
		return "", nil
	}
	return "a remote drive", nil
}
