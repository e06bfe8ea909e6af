//go:build !linux && !darwin

package sqlitefile

import (
	"errors"
	"os"
)

const hasDescriptionLocks = false

func setLock(*os.File, byteRange, lockMode) error { return errors.ErrUnsupported }
