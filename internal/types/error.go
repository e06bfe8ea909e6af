package types

import (
	"fmt"
	"strconv"
	"unicode/utf8"
)

// Snowflake's codes for faults of the data.
const (
	CodeNumber          = "100038" // text is not a number
	CodeNumberRange     = "100039" // a number does not fit its column
	CodeBoolean         = "100037"
	CodeDate            = "100040"
	CodeTime            = "100108"
	CodeTimestamp       = "100035"
	CodeDateModel       = "100097" // text does not fit the given date format
	CodeTimestampModel  = "100096"
	CodeTooLong         = "100074" // longer than its column
	CodeTooLarge        = "100082" // over an absolute size limit
	CodeNull            = "100072"
	CodeColumnCount     = "100080"
	CodeTooManyFields   = "100016"
	CodeTooFewFields    = "100068"
	CodeQuote           = "100065"
	CodeEncoding        = "100144"
	CodeJSON            = "100069"
	CodeXML             = "100100"
	CodeUnreadable      = "100000" // ours, for a binary file that is corrupt, or is of another format
	CodeNewColumn       = "100001" // ours, for a field that has no column
	CodeNoRow           = "100002" // ours, for an update of a key that has no row
	CodeCast            = "100071" // a JSON value of the wrong kind for its column
	CodeHex             = "100115"
	CodeBase64          = "100114"
	CodeCompression     = "100079"
	CodeMissingFile     = "091016" // as the error of a whole COPY
	CodeMissingFileRow  = "100112" // as one row of a result
	CodeSingleJSONValue = "002019" // whole documents need one VARIANT column
)

// SQLState returns the SQLSTATE that goes with a code.
func SQLState(code string) string {
	switch code {
	case CodeNumber, CodeBoolean:
		return "22018"
	case CodeNumberRange:
		return "22003"
	case CodeDate, CodeTime, CodeTimestamp, CodeDateModel, CodeTimestampModel:
		return "22007"
	case CodeTooLong:
		return "54000"
	case CodeJSON, CodeXML:
		return "22P02"
	case CodeSingleJSONValue:
		return "0A000"
	default:
		return "22000"
	}
}

// Category returns Snowflake's class for a code: parsing, conversion or other.
func Category(code string) string {
	switch code {
	case CodeTooLarge, CodeColumnCount, CodeTooManyFields, CodeTooFewFields, CodeQuote, CodeEncoding, CodeJSON, CodeXML, CodeUnreadable:
		return "parsing"
	case CodeCompression, CodeMissingFile, CodeMissingFileRow, CodeSingleJSONValue, CodeNewColumn, CodeNoRow:
		return "other"
	default:
		return "conversion"
	}
}

// Error is a fault of the data, as opposed to one of the storage that holds it.
type Error struct {
	Code    string
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error with that code.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// NullError refuses a NULL for a column that is NOT NULL.
func NullError() *Error {
	return Errorf(CodeNull, "the value is NULL or missing, and the column is NOT NULL")
}

// Quote makes a user's text fit for a message: escaped, and cut if it is long.
func Quote[T string | []byte](text T) string {
	const most = 80
	if len(text) <= most {
		return strconv.Quote(string(text))
	}
	end := most
	for end > most-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return strconv.Quote(string(text[:end])) + "..."
}
