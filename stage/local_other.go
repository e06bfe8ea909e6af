//go:build !linux

package stage

import (
	"os"
	"time"
)

func openLinkFree(string, string) (source, bool) { return nil, false }

func statLinkFree(string, string) (stamp, time.Time, bool) { return stamp{}, time.Time{}, false }

func statInFolder(*os.File, string) (s stamp, modified time.Time, ok bool) { return s, modified, false }
