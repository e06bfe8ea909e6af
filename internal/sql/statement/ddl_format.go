package statement

import (
	"cmp"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/sql/syntax"
)

// explicitFormat fills in the defaults of a format that a statement always spells out.
func explicitFormat(f format.Format) format.Format {
	switch f := f.(type) {
	case format.CSV:
		f.FieldDelimiter = cmp.Or(f.FieldDelimiter, ",")
		f.RecordDelimiter = cmp.Or(f.RecordDelimiter, "\n")
		f.Quote = cmp.Or(f.Quote, `"`)
		f.Escape = cmp.Or(f.Escape, format.None)
		f.EscapeUnquoted = cmp.Or(f.EscapeUnquoted, format.None)
		f.BinaryFormat = cmp.Or(f.BinaryFormat, format.Hex)
		return f
	case format.JSON:
		f.BinaryFormat = cmp.Or(f.BinaryFormat, format.Hex)
		return f
	default:
		return f
	}
}

// formatClauses is the reverse of fileFormat.build, for the result of explicitFormat.
// It leaves out the options that have a statement's default.
func formatClauses(f format.Format) clauses {
	w := &formatWriter{}
	switch f := f.(type) {
	case format.CSV:
		w.csv(f)
	case format.JSON:
		w.set("TYPE", "JSON")
		w.boolean("STRIP_OUTER_ARRAY", f.StripOuterArray)
		w.boolean("MULTI_LINE", !f.SingleLine)
		w.boolean("STRIP_NULL_VALUES", f.StripNulls)
		w.boolean("ALLOW_DUPLICATE", f.AllowDuplicate)
		w.boolean("ENABLE_OCTAL", f.EnableOctal)
		w.boolean("ALLOW_NAN", f.AllowNaN)
		w.text("RECORDS_KEY", f.RecordsKey)
		writeByColumn(w, "COLUMN_DATE_ORDER", f.ColumnDateOrder, dateOrders)
		w.set("BINARY_FORMAT", string(f.BinaryFormat))
		w.values(f.TrimSpace, f.NullIf, f.ReplaceInvalid)
		w.dates(f.DateFormat, f.TimeFormat, f.TimestampFormat, f.DateOrder)
		w.file(f.Compression, f.Encoding, f.KeepBOM)
	case format.Avro:
		w.set("TYPE", "AVRO")
		w.set("COMPRESSION", string(f.Compression))
		w.values(f.TrimSpace, f.NullIf, f.ReplaceInvalid)
		w.dates(f.DateFormat, f.TimeFormat, f.TimestampFormat, f.DateOrder)
	case format.ORC:
		w.set("TYPE", "ORC")
		w.values(f.TrimSpace, f.NullIf, f.ReplaceInvalid)
		w.dates(f.DateFormat, f.TimeFormat, f.TimestampFormat, f.DateOrder)
	case format.Parquet:
		w.set("TYPE", "PARQUET")
		w.boolean("BINARY_AS_TEXT", f.BinaryAsText)
		w.values(f.TrimSpace, f.NullIf, f.ReplaceInvalid)
		w.dates(f.DateFormat, f.TimeFormat, f.TimestampFormat, f.DateOrder)
	case format.XML:
		w.set("TYPE", "XML")
		w.boolean("STRIP_OUTER_ELEMENT", f.StripOuterElement)
		w.boolean("PRESERVE_SPACE", f.PreserveSpace)
		w.boolean("DISABLE_AUTO_CONVERT", f.DisableAutoConvert)
		w.boolean("REPLACE_INVALID_CHARACTERS", f.ReplaceInvalid)
		w.file(f.Compression, f.Encoding, f.KeepBOM)
	case format.Auto:
		w.set("TYPE", "AUTO")
		w.text("ENCODING", f.Encoding)
		w.dates("", "", "", f.DateOrder)
		w.set("NUMBERS", strings.TrimSuffix(string(f.Numbers), "_MARK"))
		w.values(false, f.NullIf, false)
		w.set("SKIP_TRAILER", strconv.Itoa(f.SkipTrailer))
		w.boolean("ESCAPE_FORMULAS", !f.KeepFormulas)
	}
	return w.clauses
}

type formatWriter struct{ clauses }

func (w *formatWriter) csv(f format.CSV) {
	w.set("TYPE", "CSV")
	w.characters("FIELD_DELIMITER", f.FieldDelimiter)
	w.characters("RECORD_DELIMITER", f.RecordDelimiter)
	w.characters("FIELD_OPTIONALLY_ENCLOSED_BY", f.Quote)
	w.characters("ESCAPE", f.Escape)
	w.characters("ESCAPE_UNENCLOSED_FIELD", f.EscapeUnquoted)
	w.set("SKIP_HEADER", strconv.Itoa(f.SkipLines))
	w.boolean("PARSE_HEADER", f.Header)
	w.boolean("UNIQUE_NAMES", f.UniqueNames)
	w.set("SKIP_TRAILER", strconv.Itoa(f.SkipTrailer))
	w.boolean("SKIP_BLANK_LINES", f.SkipBlankLines)
	w.boolean("SKIP_EMPTY_ROWS", f.SkipEmptyRows)
	w.boolean("SKIP_TRAILING_EMPTY_ROWS", f.SkipTrailingEmptyRows)
	w.boolean("SKIP_REPEATED_HEADERS", f.SkipRepeatedHeaders)
	w.boolean("ROW_NAMES", f.RowNames)
	w.boolean("BACKSLASHES", f.Backslashes)
	writeByColumn(w, "COLUMN_DATE_ORDER", f.ColumnDateOrder, dateOrders)
	writeByColumn(w, "COLUMN_NUMBERS", f.ColumnNumbers, numberSpellings)
	w.boolean("MULTI_LINE", !f.SingleLine)
	w.boolean("ERROR_ON_COLUMN_COUNT_MISMATCH", !f.Ragged)
	w.boolean("EMPTY_FIELD_AS_NULL", !f.KeepEmpty)
	w.boolean("ESCAPE_FORMULAS", !f.KeepFormulas)
	w.set("NUMBERS", strings.TrimSuffix(string(f.Numbers), "_MARK"))
	w.set("BINARY_FORMAT", string(f.BinaryFormat))
	w.values(f.TrimSpace, f.NullIf, f.ReplaceInvalid)
	w.dates(f.DateFormat, f.TimeFormat, f.TimestampFormat, f.DateOrder)
	w.file(f.Compression, f.Encoding, f.KeepBOM)
}

func (w *formatWriter) values(trimSpace bool, nullIf []string, replaceInvalid bool) {
	w.boolean("TRIM_SPACE", trimSpace)
	var quoted []string
	for _, text := range nullIf {
		quoted = append(quoted, syntax.QuoteString(text))
	}
	w.option("NULL_IF", "("+strings.Join(quoted, ", ")+")")
	w.boolean("REPLACE_INVALID_CHARACTERS", replaceInvalid)
}

func (w *formatWriter) dates(dateFormat, timeFormat, timestampFormat string, order format.DateOrder) {
	w.text("DATE_FORMAT", dateFormat)
	w.text("TIME_FORMAT", timeFormat)
	w.text("TIMESTAMP_FORMAT", timestampFormat)
	w.set("DATE_ORDER", strings.TrimSuffix(string(order), "_ORDER"))
}

func (w *formatWriter) file(compression format.Compression, encoding string, keepBOM bool) {
	w.set("COMPRESSION", string(compression))
	w.text("ENCODING", encoding)
	w.boolean("SKIP_BYTE_ORDER_MARK", !keepBOM)
}

func isFormatDefault(name, value string) bool {
	known, ok := formatOptionNamed(name)
	return ok && strings.EqualFold(value, known.otherwise)
}

// set writes an option whose value is a word or a number.
func (w *formatWriter) set(name, word string) {
	if !isFormatDefault(name, word) {
		w.option(name, strings.ToUpper(word))
	}
}

func (w *formatWriter) boolean(name string, value bool) { w.set(name, strconv.FormatBool(value)) }

// characters writes in hex any text that fileFormat.characters would take for escapes.
func (w *formatWriter) characters(name, text string) {
	switch {
	case isFormatDefault(name, text):
	case text == format.None:
		w.option(name, "NONE")
	case !utf8.ValidString(text) || byteEscape.MatchString(text) || hexDelimiter.MatchString(text):
		w.text(name, "0x"+hex.EncodeToString([]byte(text)))
	default:
		w.text(name, text)
	}
}
