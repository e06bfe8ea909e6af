package catalog

import "errors"

// readFailure is a read that got no answer, and so says nothing of what was asked for.
type readFailure struct{ error }

func (f readFailure) Unwrap() error { return f.error }

func markFailure(err error) error {
	if err == nil || errors.Is(err, ErrNotFound) {
		return err
	}
	return readFailure{err}
}

// IsReadFailure reports whether the catalog could not be read, as opposed to a
// definition being missing or wrong.
func IsReadFailure(err error) bool {
	_, failed := errors.AsType[readFailure](err)
	return failed
}
