package format

import (
	"errors"
	"fmt"
	"strings"

	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// RowError says why a record was rejected, or why a file could not be read on
// from there. Positions that do not apply are zero.
type RowError struct {
	Code    string // Snowflake's error code, such as "100038"
	Message string // the cause, with the value and the likely mend
	File    string

	Line      int64  // of the fault, from 1, counting every line of the file
	Character int64  // of the fault within its line, from 1
	Offset    int64  // of the fault in the decompressed UTF-8 text, from 0
	Column    string // the name of the column, if the fault is in one

	Row       int64  // the record's number, from 1, not counting the header
	StartLine int64  // the line on which the record starts
	Record    string // its text with any line end, or as JSON for a binary format; only the first 4 KiB if it ended the file, or is a FirstError
}

// Error gives the place and the Message.
func (e *RowError) Error() string {
	var place []string
	if e.File != "" {
		place = append(place, fmt.Sprintf("file %q", e.File))
	}
	if e.Line > 0 {
		place = append(place, fmt.Sprintf("line %d, character %d", e.Line, e.Character))
	} else if e.Row > 0 {
		place = append(place, fmt.Sprintf("row %d", e.Row))
	}
	if e.Column != "" {
		place = append(place, fmt.Sprintf("column %q", e.Column))
	}
	cause := fmt.Sprintf("%s (error %s)", e.Message, e.Code)
	if len(place) == 0 {
		return cause
	}
	return strings.Join(place, ", ") + ": " + cause
}

// asRowError leaves all but a parser's reject as it is.
func asRowError(err error) error {
	if fatal, ok := errors.AsType[*parse.Reject](err); ok {
		return (*RowError)(fatal)
	}
	return err
}

// SQLState returns the SQLSTATE that Snowflake gives with the code.
func (e *RowError) SQLState() string { return types.SQLState(e.Code) }

// Category returns "parsing", "conversion" or "other".
func (e *RowError) Category() string { return types.Category(e.Code) }
