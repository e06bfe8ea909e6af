package stage

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/fsnotify/fsnotify"
)

// marker is a watched pipe. Linux keeps a watcher's notices in order, so once
// the notice of a write to the pipe has come, every earlier one has too.
type marker struct {
	name string
	r, w *os.File
}

func openMarker() (*marker, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.ErrUnsupported
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	return &marker{name: fmt.Sprint("/proc/self/fd/", w.Fd()), r: r, w: w}, nil
}

func (m *marker) send() error {
	var b [1]byte
	if _, err := m.w.Write(b[:]); err != nil {
		return err
	}
	_, err := m.r.Read(b[:])
	return err
}

func (m *marker) Close() error { return errors.Join(m.r.Close(), m.w.Close()) }

// markerPatience is how long a system has to show that markers work on it.
const markerPatience = time.Second

func workingMarker(watcher *fsnotify.Watcher) *marker {
	m, err := openMarker()
	if err != nil {
		return nil
	}
	if watcher.Add(m.name) == nil && m.send() == nil {
		select {
		case <-watcher.Events:
			return m
		case <-time.After(markerPatience):
		}
	}
	_ = watcher.Remove(m.name) // it may not have been added
	release(m)
	return nil
}
