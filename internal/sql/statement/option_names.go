package statement

import (
	"errors"
	"regexp"

	"github.com/penstock/penstock/internal/sql/syntax"
)

// sqlNames spell the options that the Go API's messages name.
var sqlNames = map[string]string{
	"FieldDelimiter": "FIELD_DELIMITER", "RecordDelimiter": "RECORD_DELIMITER", "Quote": "FIELD_OPTIONALLY_ENCLOSED_BY",
	"Escape": "ESCAPE", "EscapeUnquoted": "ESCAPE_UNENCLOSED_FIELD", "None": "NONE",
	"SkipLines": "SKIP_HEADER", "Header": "PARSE_HEADER", "UniqueNames": "UNIQUE_NAMES", "SkipTrailer": "SKIP_TRAILER",
	"SkipBlankLines": "SKIP_BLANK_LINES", "SkipEmptyRows": "SKIP_EMPTY_ROWS", "SingleLine": "MULTI_LINE = FALSE",
	"Ragged": "ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE", "TrimSpace": "TRIM_SPACE", "NullIf": "NULL_IF", "KeepEmpty": "EMPTY_FIELD_AS_NULL = FALSE",
	"KeepFormulas": "ESCAPE_FORMULAS = FALSE", "RedactRejects": "ERROR_LOGGING = FALSE",
	"DateFormat": "DATE_FORMAT", "TimeFormat": "TIME_FORMAT", "TimestampFormat": "TIMESTAMP_FORMAT", "DateOrder": "DATE_ORDER",
	"DayFirst": "DAY_FIRST", "MonthFirst": "MONTH_FIRST", "DecimalPoint": "DECIMAL_POINT", "DecimalComma": "DECIMAL_COMMA",
	"Numbers": "NUMBERS", "BinaryFormat": "BINARY_FORMAT", "Compression": "COMPRESSION", "ParquetCompression": "COMPRESSION",
	"Encoding": "ENCODING", "ReplaceInvalid": "REPLACE_INVALID_CHARACTERS", "KeepBOM": "SKIP_BYTE_ORDER_MARK = FALSE",
	"StripOuterArray": "STRIP_OUTER_ARRAY", "AllowDuplicate": "ALLOW_DUPLICATE", "EnableOctal": "ENABLE_OCTAL",
	"RecordsKey": "RECORDS_KEY", "AllowNaN": "ALLOW_NAN", "Backslashes": "BACKSLASHES", "RowNames": "ROW_NAMES",
	"SkipRepeatedHeaders": "SKIP_REPEATED_HEADERS", "SkipTrailingEmptyRows": "SKIP_TRAILING_EMPTY_ROWS",
	"ColumnDateOrder": "COLUMN_DATE_ORDER", "ColumnNumbers": "COLUMN_NUMBERS",
	"StripOuterElement": "STRIP_OUTER_ELEMENT", "BinaryAsText": "BINARY_AS_TEXT",
	"StripNulls": "STRIP_NULL_VALUES", "Format": "FILE_FORMAT", "EitherMark": "EITHER",
	"Files": "FILES", "Pattern": "PATTERN", "Prefix": "path", "OnError": "ON_ERROR", "TruncateColumns": "TRUNCATECOLUMNS",
	"IncludeMetadata": "INCLUDE_METADATA", "Match": "MATCH_BY_COLUMN_NAME", "ByName": "CASE_INSENSITIVE", "Select": "SELECT",
	"Single": "SINGLE", "MaxFileSize": "MAX_FILE_SIZE", "Overwrite": "OVERWRITE", "GenericNames": "HEADER = FALSE",
	"ExpireBy": expireBy, "ExpireAfter": expireAfter, "RememberDeletes": rememberDeletes,
	"ReplaceRows": "ON_CHANGE = REPLACE_ROWS", "DedupByContent": "DEDUP_BY_CONTENT",
	"Rows": "the query", "PartitionBy": "PARTITION BY", "Unique": "INCLUDE_QUERY_ID", "Extension": "FILE_EXTENSION",
}

// goName also matches what is in quotes, so that the user's text is passed over whole.
var goName = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\b[A-Z]\w+`)

// sqlWords makes a message name options as statements do.
func sqlWords(message string) string {
	return goName.ReplaceAllStringFunc(message, func(word string) string {
		if name, ok := sqlNames[word]; ok {
			return name
		}
		return word
	})
}

// inSQL is sqlWords for an error of the Go API, which may be nil.
func inSQL(err error) error {
	if known, ok := errors.AsType[*syntax.Error](err); err == nil || ok && known == err { //nolint:errorlint // only a bare one is a statement's own
		return err
	}
	return rewordedError{err}
}

type rewordedError struct{ error }

func (e rewordedError) Error() string { return sqlWords(e.error.Error()) }

func (e rewordedError) Unwrap() error { return e.error }
