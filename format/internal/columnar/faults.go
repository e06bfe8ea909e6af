package columnar

import (
	"errors"
	"fmt"
	"io"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// open returns nil for an empty file.
func open(f Format, in *decode.Input) (file File, err error) {
	defer survive(&err)
	if head, err := in.Head(); err != nil || len(head) == 0 {
		return nil, err
	}
	if file, err = f.Open(in); err == nil {
		return file, nil
	}
	if _, named := errors.AsType[*types.Error](err); named {
		return nil, err
	}
	if misfit := in.Misfit(f.Kind()); misfit != nil {
		return nil, misfit
	}
	return nil, err
}

// survive is the last guard against a corrupt file, since the decoders of
// other modules index by what they read.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v", errPanic, cause)
	}
}

var errPanic = errors.New("a decoder gave up")

// blame makes a reject of an error, unless it is the storage's. rows were read before it.
func blame(f Format, in *decode.Input, err error, rows int64) error {
	if failure := in.Failure(); err == nil || failure != nil {
		return failure
	}
	fault, ok := errors.AsType[*types.Error](err)
	if !ok {
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = fmt.Errorf("%w: the data ends too soon", err)
		}
		fault = types.Errorf(types.CodeUnreadable, "the %s file is corrupt or cut short: %v", f.Kind(), err)
	}
	reject := &parse.Reject{Code: fault.Code, Message: fault.Message, File: in.Name()}
	if rows > 0 {
		reject.Row, reject.Message = rows+1, reject.Message+"; the file is unread from here on"
	}
	return reject
}
