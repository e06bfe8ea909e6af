package statement

import (
	"cmp"
	"encoding/hex"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/wiring"
)

// formatOption is one that a file format may have.
type formatOption struct {
	name      string
	kind      string // as DESCRIBE has it
	otherwise string
	types     string // that have it, in Snowflake
	ours      string // that have it here alone
}

const recordTypes = "CSV JSON AVRO ORC PARQUET"

var formatOptions = []formatOption{
	{"RECORD_DELIMITER", "String", "\n", "CSV", ""},
	{"FIELD_DELIMITER", "String", ",", "CSV", ""},
	{"FILE_EXTENSION", "String", "", "CSV JSON", ""},
	{"SKIP_HEADER", "Integer", "0", "CSV", ""},
	{"PARSE_HEADER", "Boolean", "false", "CSV", ""},
	{"DATE_FORMAT", "String", "AUTO", "CSV JSON", "AVRO ORC PARQUET"},
	{"TIME_FORMAT", "String", "AUTO", "CSV JSON", "AVRO ORC PARQUET"},
	{"TIMESTAMP_FORMAT", "String", "AUTO", "CSV JSON", "AVRO ORC PARQUET"},
	{"BINARY_FORMAT", "String", "HEX", "CSV JSON", ""},
	{"ESCAPE", "String", "NONE", "CSV", ""},
	{"ESCAPE_UNENCLOSED_FIELD", "String", `\`, "CSV", ""},
	{"TRIM_SPACE", "Boolean", "false", recordTypes, ""},
	{"FIELD_OPTIONALLY_ENCLOSED_BY", "String", "NONE", "CSV", ""},
	{"NULL_IF", "List", `\N`, recordTypes, "AUTO"},
	{"COMPRESSION", "String", "AUTO", "CSV JSON AVRO PARQUET XML", ""},
	{"ERROR_ON_COLUMN_COUNT_MISMATCH", "Boolean", "true", "CSV", ""},
	{"VALIDATE_UTF8", "Boolean", "true", "CSV", ""},
	{"SKIP_BLANK_LINES", "Boolean", "false", "CSV", ""},
	{"ENABLE_OCTAL", "Boolean", "false", "JSON", ""},
	{"ALLOW_DUPLICATE", "Boolean", "false", "JSON", ""},
	{"STRIP_OUTER_ARRAY", "Boolean", "false", "JSON", ""},
	{"STRIP_NULL_VALUES", "Boolean", "false", "JSON", ""},
	{"SNAPPY_COMPRESSION", "Boolean", "true", "PARQUET", ""},
	{"BINARY_AS_TEXT", "Boolean", "true", "PARQUET", ""},
	{"USE_LOGICAL_TYPE", "Boolean", "true", "PARQUET", ""},
	{"USE_VECTORIZED_SCANNER", "Boolean", "false", "PARQUET", ""},
	{"PRESERVE_SPACE", "Boolean", "false", "XML", ""},
	{"STRIP_OUTER_ELEMENT", "Boolean", "false", "XML", ""},
	{"DISABLE_SNOWFLAKE_DATA", "Boolean", "false", "XML", ""},
	{"DISABLE_AUTO_CONVERT", "Boolean", "false", "XML", ""},
	{"IGNORE_UTF8_ERRORS", "Boolean", "false", "JSON XML", ""},
	{"REPLACE_INVALID_CHARACTERS", "Boolean", "false", recordTypes + " XML", ""},
	{"EMPTY_FIELD_AS_NULL", "Boolean", "true", "CSV", ""},
	{"SKIP_BYTE_ORDER_MARK", "Boolean", "true", "CSV JSON XML", ""},
	{"ENCODING", "String", "UTF8", "CSV", "JSON XML AUTO"},
	{"MULTI_LINE", "Boolean", "true", "CSV JSON", ""},
	{"SKIP_TRAILER", "Integer", "0", "", "CSV AUTO"},
	{"SKIP_EMPTY_ROWS", "Boolean", "false", "", "CSV"},
	{"UNIQUE_NAMES", "Boolean", "false", "", "CSV"},
	{"ESCAPE_FORMULAS", "Boolean", "true", "", "CSV AUTO"},
	{"DATE_ORDER", "String", "", "", recordTypes + " AUTO"},
	{"NUMBERS", "String", "", "", "CSV AUTO"},
	{"COLUMN_DATE_ORDER", "List", "", "", "CSV JSON"},
	{"COLUMN_NUMBERS", "List", "", "", "CSV"},
	{"BACKSLASHES", "Boolean", "false", "", "CSV"},
	{"ROW_NAMES", "Boolean", "false", "", "CSV"},
	{"SKIP_REPEATED_HEADERS", "Boolean", "false", "", "CSV"},
	{"SKIP_TRAILING_EMPTY_ROWS", "Boolean", "false", "", "CSV"},
	{"RECORDS_KEY", "String", "", "", "JSON"},
	{"ALLOW_NAN", "Boolean", "false", "", "JSON"},
}

func formatOptionNamed(name string) (formatOption, bool) {
	at := slices.IndexFunc(formatOptions, func(o formatOption) bool { return o.name == name })
	return formatOptions[max(at, 0)], at >= 0
}

// fileFormat is a format with the options that it was made from.
type fileFormat struct {
	*options
	kind   string // the TYPE
	format format.Format
}

// formatOf checks the options, all of which it takes.
func formatOf(o *options) (*fileFormat, error) {
	f := &fileFormat{options: o, kind: o.choice("TYPE", "CSV", "JSON", "AVRO", "ORC", "PARQUET", "XML", "AUTO")}
	if o.err != nil {
		return nil, o.err
	}
	for _, given := range o.list {
		if known, ok := formatOptionNamed(given.name); ok && !strings.Contains(known.types+" "+known.ours, f.kind) {
			return nil, given.Errorf(syntax.CodeFormatOption, "the option %s is not one of a file format of TYPE %s", given.name, f.kind)
		}
	}
	f.format = f.build()
	if err := o.done(); err != nil {
		return nil, err
	}
	plan := &parse.Plan{Columns: columnsOf("d DATE, t TIME, ts TIMESTAMP, b BINARY")}
	if f.kind == "XML" {
		plan.Columns = columnsOf("v VARIANT")
	}
	plan.Fields = parse.AllFields(len(plan.Columns))
	if _, err := wiring.Of[format.Reader]().NewParser(f.format, plan); err != nil {
		return nil, syntax.Place{}.Errorf(syntax.CodeOptionValue, "%w", inSQL(err))
	}
	return f, nil
}

// remarkOnFormat tells of the options that are ours, or have no meaning. Only
// those that the statement itself gives have a place.
func (s *Session) remarkOnFormat(f *fileFormat) error {
	for _, given := range f.list {
		var err error
		switch known, _ := formatOptionNamed(given.name); {
		case given.Line == 0:
		case given.name == "TYPE" && f.kind == "AUTO":
			err = s.noteExtension(given.Place, "TYPE = AUTO")
		case strings.Contains(known.ours, f.kind):
			err = s.noteExtension(given.Place, given.name+" with TYPE = "+f.kind)
		case given.name == "SKIP_HEADER" && f.number(given.name) > 0 && f.flag("PARSE_HEADER"):
			err = s.noteExtension(given.Place, "SKIP_HEADER with PARSE_HEADER")
		case given.name == "DISABLE_SNOWFLAKE_DATA":
			s.meaningless(f.options, given.name)
		case given.name == "USE_LOGICAL_TYPE" && !f.flag(given.name):
			s.notice("USE_LOGICAL_TYPE = FALSE has no meaning here: logical types are always honoured")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *fileFormat) build() format.Format {
	switch f.kind {
	case "CSV":
		return f.csv()
	case "JSON":
		return f.json()
	case "AVRO":
		return format.Avro{
			TrimSpace: f.flag("TRIM_SPACE"), NullIf: f.nullIf(), ReplaceInvalid: f.flag("REPLACE_INVALID_CHARACTERS"),
			DateFormat: f.model("DATE"), TimeFormat: f.model("TIME"), TimestampFormat: f.model("TIMESTAMP"), DateOrder: f.dateOrder(),
			Compression: f.compression("GZIP", "BROTLI", "ZSTD", "DEFLATE", "RAW_DEFLATE"),
		}
	case "ORC":
		return format.ORC{
			TrimSpace: f.flag("TRIM_SPACE"), NullIf: f.nullIf(), ReplaceInvalid: f.flag("REPLACE_INVALID_CHARACTERS"),
			DateFormat: f.model("DATE"), TimeFormat: f.model("TIME"), TimestampFormat: f.model("TIMESTAMP"), DateOrder: f.dateOrder(),
		}
	case "PARQUET":
		return f.parquet()
	case "XML":
		f.flag("DISABLE_SNOWFLAKE_DATA")
		return format.XML{
			StripOuterElement: f.flag("STRIP_OUTER_ELEMENT"), PreserveSpace: f.flag("PRESERVE_SPACE"), DisableAutoConvert: f.flag("DISABLE_AUTO_CONVERT"),
			Compression: f.textCompression(), Encoding: f.text("ENCODING", ""), KeepBOM: !f.flag("SKIP_BYTE_ORDER_MARK"),
			ReplaceInvalid: cmp.Or(f.flag("REPLACE_INVALID_CHARACTERS"), f.flag("IGNORE_UTF8_ERRORS")),
		}
	default:
		return format.Auto{
			Encoding: f.text("ENCODING", ""), DateOrder: f.dateOrder(), Numbers: f.numbers(), NullIf: f.nullIf(), SkipTrailer: f.number("SKIP_TRAILER"),
			KeepFormulas: !f.flag("ESCAPE_FORMULAS"),
		}
	}
}

func (f *fileFormat) csv() format.CSV {
	c := format.CSV{
		FieldDelimiter: f.characters("FIELD_DELIMITER"), RecordDelimiter: f.characters("RECORD_DELIMITER"),
		Quote: f.characters("FIELD_OPTIONALLY_ENCLOSED_BY"), Escape: f.characters("ESCAPE"), EscapeUnquoted: f.characters("ESCAPE_UNENCLOSED_FIELD"),
		SkipLines: f.number("SKIP_HEADER"), Header: f.flag("PARSE_HEADER"), UniqueNames: f.flag("UNIQUE_NAMES"), SkipTrailer: f.number("SKIP_TRAILER"),
		SkipBlankLines: f.flag("SKIP_BLANK_LINES"), SkipEmptyRows: f.flag("SKIP_EMPTY_ROWS"),
		Backslashes: f.flag("BACKSLASHES"), RowNames: f.flag("ROW_NAMES"),
		SkipRepeatedHeaders: f.flag("SKIP_REPEATED_HEADERS"), SkipTrailingEmptyRows: f.flag("SKIP_TRAILING_EMPTY_ROWS"),
		ColumnDateOrder: byColumn(f, "COLUMN_DATE_ORDER", dateOrders), ColumnNumbers: byColumn(f, "COLUMN_NUMBERS", numberSpellings),
		SingleLine: !f.flag("MULTI_LINE"), Ragged: !f.flag("ERROR_ON_COLUMN_COUNT_MISMATCH"),
		TrimSpace: f.flag("TRIM_SPACE"), NullIf: f.nullIf(), KeepEmpty: !f.flag("EMPTY_FIELD_AS_NULL"), KeepFormulas: !f.flag("ESCAPE_FORMULAS"),
		DateFormat: f.model("DATE"), TimeFormat: f.model("TIME"), TimestampFormat: f.model("TIMESTAMP"),
		DateOrder: f.dateOrder(), Numbers: f.numbers(), BinaryFormat: f.binaryFormat(),
		Compression: f.textCompression(), Encoding: f.text("ENCODING", ""),
		ReplaceInvalid: f.flag("REPLACE_INVALID_CHARACTERS"), KeepBOM: !f.flag("SKIP_BYTE_ORDER_MARK"),
	}
	if !f.has("ESCAPE_UNENCLOSED_FIELD") && strings.Contains(c.FieldDelimiter+c.RecordDelimiter, `\`) {
		c.EscapeUnquoted = format.None
	}
	if !slices.Contains([]string{format.None, `"`, `'`}, c.Quote) {
		f.refuse(f.take("FIELD_OPTIONALLY_ENCLOSED_BY"), "a double quote, a single quote or NONE")
	}
	if !f.flag("VALIDATE_UTF8") {
		f.refuse(f.take("VALIDATE_UTF8"), "TRUE; REPLACE_INVALID_CHARACTERS admits invalid text")
	}
	f.extension()
	return c
}

func (f *fileFormat) json() format.JSON {
	f.extension()
	return format.JSON{
		StripOuterArray: f.flag("STRIP_OUTER_ARRAY"), SingleLine: !f.flag("MULTI_LINE"), StripNulls: f.flag("STRIP_NULL_VALUES"),
		RecordsKey: f.text("RECORDS_KEY", ""), AllowNaN: f.flag("ALLOW_NAN"), ColumnDateOrder: byColumn(f, "COLUMN_DATE_ORDER", dateOrders),
		AllowDuplicate: f.flag("ALLOW_DUPLICATE"), EnableOctal: f.flag("ENABLE_OCTAL"), TrimSpace: f.flag("TRIM_SPACE"), NullIf: f.nullIf(),
		DateFormat: f.model("DATE"), TimeFormat: f.model("TIME"), TimestampFormat: f.model("TIMESTAMP"),
		DateOrder: f.dateOrder(), BinaryFormat: f.binaryFormat(),
		Compression: f.textCompression(), Encoding: f.text("ENCODING", ""), KeepBOM: !f.flag("SKIP_BYTE_ORDER_MARK"),
		ReplaceInvalid: cmp.Or(f.flag("REPLACE_INVALID_CHARACTERS"), f.flag("IGNORE_UTF8_ERRORS")),
	}
}

func (f *fileFormat) parquet() format.Parquet {
	f.parquetCompression()
	f.flag("USE_LOGICAL_TYPE")
	asText, vectorized := f.flag("BINARY_AS_TEXT"), f.flag("USE_VECTORIZED_SCANNER")
	return format.Parquet{
		BinaryAsText: asText && !vectorized,
		TrimSpace:    f.flag("TRIM_SPACE"), NullIf: f.nullIf(), ReplaceInvalid: f.flag("REPLACE_INVALID_CHARACTERS"),
		DateFormat: f.model("DATE"), TimeFormat: f.model("TIME"), TimestampFormat: f.model("TIMESTAMP"), DateOrder: f.dateOrder(),
	}
}

func (f *fileFormat) flag(name string) bool {
	known, _ := formatOptionNamed(name)
	return f.boolean(name, known.otherwise == "true")
}

func (f *fileFormat) number(name string) int { return int(min(f.count(name, 0), math.MaxInt32)) }

func (f *fileFormat) nullIf() []string { return f.texts("NULL_IF", `\N`) }

func (f *fileFormat) extension() string {
	if extension := f.text("FILE_EXTENSION", ""); !strings.EqualFold(extension, "NONE") {
		return extension
	}
	return ""
}

func (f *fileFormat) model(of string) string {
	if model := f.text(of+"_FORMAT", ""); !strings.EqualFold(model, "AUTO") {
		return model
	}
	return ""
}

func (f *fileFormat) binaryFormat() format.BinaryFormat {
	return format.BinaryFormat(strings.Replace(f.choice("BINARY_FORMAT", "HEX", "BASE64", "UTF8", "UTF-8"), "-", "", 1))
}

func (f *fileFormat) compression(codecs ...string) format.Compression {
	return format.Compression(strings.TrimPrefix(f.choice("COMPRESSION", slices.Concat([]string{"AUTO"}, codecs, []string{"NONE"})...), "AUTO"))
}

func (f *fileFormat) textCompression() format.Compression {
	return f.compression("GZIP", "BZ2", "BROTLI", "ZSTD", "DEFLATE", "RAW_DEFLATE")
}

// parquetCompression is for unloading: a file that is read names its own.
func (f *fileFormat) parquetCompression() format.Compression {
	codec := f.compression("SNAPPY", "GZIP", "BROTLI", "LZ4", "LZO", "ZSTD")
	if !f.flag("SNAPPY_COMPRESSION") && codec == "" {
		return format.Uncompressed
	}
	return codec
}

var (
	hexDelimiter = regexp.MustCompile(`^(0[xX]([0-9a-fA-F]{2})+)+$`)
	byteEscape   = regexp.MustCompile(`\\([0-3][0-7]{2}|x[0-9a-fA-F]{2}|[tnr\\])`)
)

// characters reads a delimiter, a quote or an escape, which may be NONE, or
// bytes spelled as 0x5e, \x5e or \136.
func (f *fileFormat) characters(name string) string {
	known, _ := formatOptionNamed(name)
	text, given := f.text(name, known.otherwise), f.take(name)
	switch {
	case given == nil:
	case text == "" && strings.HasSuffix(name, "_DELIMITER"):
		f.refuse(given, "some characters, or NONE")
	case text == "" || strings.EqualFold(text, format.None):
		return format.None
	case hexDelimiter.MatchString(text):
		bytes, _ := hex.DecodeString(strings.ReplaceAll(strings.ToLower(text), "0x", ""))
		return string(bytes)
	case utf8.ValidString(latin1(text)) && len(latin1(text)) < len(text) && byteEscape.MatchString(given.source):
		return latin1(text) // the string's own escapes have made a character of each byte
	default:
		return byteEscape.ReplaceAllStringFunc(text, func(escape string) string {
			unescaped, _ := strconv.Unquote(`"` + escape + `"`)
			return unescaped
		})
	}
	return text
}

// latin1 returns a byte for each character, or the text itself if one has none.
func latin1(text string) string {
	var bytes []byte
	for _, r := range text {
		if r > math.MaxUint8 {
			return text
		}
		bytes = append(bytes, byte(r))
	}
	return string(bytes)
}

// shown is an option's value or default, as DESCRIBE and SHOW have it.
func (f *fileFormat) shown(o formatOption) string {
	switch {
	case o.kind == "Boolean":
		return strconv.FormatBool(f.flag(o.name))
	case o.kind == "List" && o.name != "NULL_IF":
		return "[" + strings.Join(f.texts(o.name), ", ") + "]"
	case o.kind == "List":
		return "[" + strings.Join(f.nullIf(), ", ") + "]"
	case o.name == "COMPRESSION" || o.name == "BINARY_FORMAT":
		return strings.ToUpper(f.text(o.name, o.otherwise))
	case strings.HasSuffix(o.name, "_DELIMITER") || strings.HasPrefix(o.name, "ESCAPE") || o.name == "FIELD_OPTIONALLY_ENCLOSED_BY":
		return f.characters(o.name)
	default:
		return f.text(o.name, o.otherwise)
	}
}

// applicable are the options of the format's type, less those of ours that it does not set.
func (f *fileFormat) applicable() []formatOption {
	return slices.DeleteFunc(slices.Clone(formatOptions), func(o formatOption) bool { return !strings.Contains(o.types, f.kind) && !f.has(o.name) })
}
