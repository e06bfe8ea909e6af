// Package panics turns a panic in a user's code into an error. That code often runs on
// Penstock's goroutines, where the user could not recover, and the process would end.
package panics

import (
	"fmt"
	"runtime"
	"strings"
)

// Catch must be deferred directly. After a panic it sets *err to an error that
// names the user's code, the panic's value and its place.
func Catch(what string, err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("%s panicked in %s: %v", what, origin(), value)
	}
}

// Call runs a callback that returns nothing.
func Call(what string, callback func()) (err error) {
	defer Catch(what, &err)
	callback()
	return nil
}

// origin names the function that panicked. A whole stack could show secrets among its arguments.
func origin() string {
	const ownFrames = 3 // of Callers, origin and Catch
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(ownFrames, callers[:])])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s, line %d", frame.Function, frame.Line)
		}
	}
}
