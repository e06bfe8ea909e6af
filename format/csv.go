package format

import (
	"slices"

	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/parse"
)

// None turns off a CSV delimiter or quote that is on by default.
const None = "NONE"

// CSV is delimited text. The zero value reads RFC 4180 in UTF-8, with no header.
type CSV struct {
	// FieldDelimiter is up to 20 characters, or [None]. The default is a comma.
	FieldDelimiter string
	// RecordDelimiter is up to 20 characters, or [None]. The default, "\n",
	// takes "\r\n" too.
	RecordDelimiter string
	// Quote is the character that may enclose a field, or [None]. The default
	// is a double quote. Inside a quoted field, two of them stand for one.
	Quote string
	// Escape is a character that, in a quoted field, makes a quote or itself
	// literal. There is none by default.
	Escape string
	// EscapeUnquoted is a character that, in an unquoted field, makes a
	// delimiter or itself literal. There is none by default.
	EscapeUnquoted string
	// Backslashes reads the escapes of a PostgreSQL, MySQL or ClickHouse text dump,
	// in any field: \n, \t, \r, \b, \f, \v and \0, and a backslash before a delimiter,
	// a quote or itself. It skips the line \. too. List \N in NullIf.
	Backslashes bool

	// SkipLines passes over that many lines at the top, whatever they hold.
	SkipLines int
	// Header takes the first record, after SkipLines, for the fields' names.
	Header bool
	// UniqueNames mends the Header: field n is called cn if it has no name, and
	// a name that is repeated gets _2, _3 and so on.
	UniqueNames bool
	// RowNames reads a Header that leaves out the first field's name, as R writes
	// it. That field is called c1.
	RowNames bool
	// SkipRepeatedHeaders skips each line that has the Header's names, as in files
	// that were joined. Those names in another order fail the file.
	SkipRepeatedHeaders bool
	// SkipTrailer passes over that many lines at the end, whatever they hold.
	// Blank lines after the last that has text do not count.
	SkipTrailer int
	// SkipBlankLines passes over blank lines, which are otherwise records of
	// one empty field.
	SkipBlankLines bool
	// SkipEmptyRows passes over records whose fields are all empty or white
	// space, with a warning if they have several.
	SkipEmptyRows bool
	// SkipTrailingEmptyRows skips such records at the end of the file. Elsewhere
	// they are rows of NULLs, if they have the right number of fields.
	SkipTrailingEmptyRows bool
	// SingleLine declares that no field spans lines. A quote that is not closed
	// on its line then rejects that line, rather than swallow those after it.
	SingleLine bool
	// Ragged accepts records with too many fields, which are dropped with a
	// warning, and with too few, which are NULL.
	Ragged bool

	// TrimSpace strips white space around each field, outside any quotes.
	TrimSpace bool
	// NullIf lists texts that stand for NULL, quoted or not.
	NullIf []string
	// KeepEmpty reads an unquoted empty field as empty text rather than NULL.
	// A quoted one is always empty text.
	KeepEmpty bool
	// KeepFormulas turns off the guard against spreadsheet formulas. By default, an
	// unload writes the text =1+1 as '=1+1, and a load takes that apostrophe off.
	KeepFormulas bool

	// DateFormat, TimeFormat and TimestampFormat are format models such as
	// "DD.MM.YYYY HH24:MI". By default ISO 8601, MM/DD/YYYY, seconds since 1970
	// and a few other spellings are recognized.
	DateFormat, TimeFormat, TimestampFormat string
	// DateOrder admits dates as people write them, where no model is given.
	DateOrder DateOrder
	// Numbers admits group separators and decimal commas.
	Numbers Numbers
	// ColumnDateOrder and ColumnNumbers take the place of those two options for the
	// columns that they name, in any case.
	ColumnDateOrder map[string]DateOrder
	ColumnNumbers   map[string]Numbers
	BinaryFormat    BinaryFormat

	Compression Compression
	// Encoding is a Snowflake or IANA name, such as "WINDOWS1252" or "UTF-16".
	// A file's byte order mark overrides it. The default is UTF-8.
	Encoding string
	// ReplaceInvalid puts U+FFFD for each invalid byte, rather than reject its row.
	ReplaceInvalid bool
	// KeepBOM reads a byte order mark as part of the first field.
	KeepBOM bool
}

func (f CSV) parser(plan *parse.Plan) (parse.Parser, error) { return csv.New(f.options(), plan) }

func (f CSV) traits() parse.Traits {
	spelling := convertOptions(f.DateFormat, f.TimeFormat, f.TimestampFormat, f.DateOrder, f.BinaryFormat)
	spelling.Numbers = string(f.Numbers)
	return parse.Traits{
		Shape:          parse.TextFields,
		Spelling:       spelling,
		SpelledColumns: slices.Concat(sortedNames(f.ColumnDateOrder), sortedNames(f.ColumnNumbers)),
	}
}

func (f CSV) options() csv.Options {
	return csv.Options{
		FieldDelimiter: f.FieldDelimiter, RecordDelimiter: f.RecordDelimiter,
		Quote: f.Quote, Escape: f.Escape, EscapeUnquoted: f.EscapeUnquoted, Backslashes: f.Backslashes,
		SkipLines: f.SkipLines, Header: f.Header, SkipBlankLines: f.SkipBlankLines, SingleLine: f.SingleLine, Ragged: f.Ragged,
		UniqueNames: f.UniqueNames, RowNames: f.RowNames, SkipRepeatedHeaders: f.SkipRepeatedHeaders,
		SkipEmptyRows: f.SkipEmptyRows, SkipTrailingEmptyRows: f.SkipTrailingEmptyRows,
		TrimSpace: f.TrimSpace, NullIf: slices.Clone(f.NullIf), KeepEmpty: f.KeepEmpty, KeepFormulas: f.KeepFormulas,
		Text: text.Options{
			Compression: string(f.Compression), Encoding: f.Encoding, ReplaceInvalid: f.ReplaceInvalid, KeepBOM: f.KeepBOM,
			SkipTrailer: f.SkipTrailer,
			Convert: convert.Options{
				DateFormat: f.DateFormat, TimeFormat: f.TimeFormat, TimestampFormat: f.TimestampFormat,
				DateOrder: string(f.DateOrder), Numbers: string(f.Numbers), BinaryFormat: string(f.BinaryFormat),
				ColumnDateOrder: byFoldedName(f.ColumnDateOrder), ColumnNumbers: byFoldedName(f.ColumnNumbers),
			},
		},
	}
}

func convertOptions(date, time, timestamp string, order DateOrder, binary BinaryFormat) convert.Options {
	return convert.Options{DateFormat: date, TimeFormat: time, TimestampFormat: timestamp, DateOrder: string(order), BinaryFormat: string(binary)}
}
