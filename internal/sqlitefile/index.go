package sqlitefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// Where the index keeps its facts. It starts with two copies of its header.
const (
	headerSize       = 48
	lastFrameAt      = 16  // mxFrame
	saltAt           = 32  // new each time that the log starts over
	checkpointedToAt = 128 // nBackfillAttempted, which a checkpoint sets before it writes
)

// logState is how far the log and its checkpoints have got.
type logState struct {
	salt           uint64
	lastFrame      uint32
	checkpointedTo uint32
	torn           bool // a writer was changing the header, or died while it did
}

func readLogState(index io.ReaderAt) (logState, error) {
	// In this order, since a log that starts over changes its salt and then resets its checkpoint.
	var checkpointedTo [4]byte
	if err := readOrZeros(index, checkpointedTo[:], checkpointedToAt); err != nil {
		return logState{}, err
	}
	var headers [2 * headerSize]byte
	if err := readOrZeros(index, headers[:], 0); err != nil {
		return logState{}, err
	}
	return logState{
		salt:           binary.NativeEndian.Uint64(headers[saltAt:]),
		lastFrame:      binary.NativeEndian.Uint32(headers[lastFrameAt:]),
		checkpointedTo: binary.NativeEndian.Uint32(checkpointedTo[:]),
		torn:           !bytes.Equal(headers[:headerSize], headers[headerSize:]),
	}, nil
}

// mayHaveOvertaken reports whether a read that ran between two states may have had
// its pages overwritten. A reader that keeps its lock holds checkpoints back, so
// this is rare even for a long read beside busy writers.
func mayHaveOvertaken(before, after logState) bool {
	switch {
	case after == before:
		return false
	case before.torn:
		return true // where the read began is not known
	case after.salt != before.salt:
		return true // the log has started over
	default:
		return after.checkpointedTo > before.lastFrame
	}
}

// readOrZeros is for a file that may be too short, since SQLite is yet to fill it.
func readOrZeros(file io.ReaderAt, into []byte, offset int64) error {
	if _, err := file.ReadAt(into, offset); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}
