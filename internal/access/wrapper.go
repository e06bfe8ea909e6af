package access

import "github.com/penstock/penstock/stage"

// wrapper stands in for another backend. Its Watch is called only if that backend has one.
type wrapper interface {
	stage.Backend
	stage.Watcher
}

// connectionPool is what a stage.Remote adds to a backend.
type connectionPool interface{ CloseIdleConnections() }

// withAbilitiesOf returns the wrapper as a stage.Remote or a stage.Watcher only if the original is one.
func withAbilitiesOf(original stage.Backend, w wrapper) stage.Backend {
	remote, isRemote := original.(stage.Remote)
	_, isWatcher := original.(stage.Watcher)
	switch {
	case isRemote && isWatcher:
		return struct {
			wrapper
			connectionPool
		}{w, remote}
	case isWatcher:
		return w
	case isRemote:
		return struct {
			stage.Backend
			connectionPool
		}{w, remote}
	default:
		return struct{ stage.Backend }{w}
	}
}
