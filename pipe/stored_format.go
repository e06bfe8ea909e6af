package pipe

import (
	"fmt"

	"github.com/penstock/penstock/format"
)

// storedFormat is the stored form of a pipe's format. One field is set, or none if
// the pipe takes the format of its stage. Each field's type converts to and from its
// format, so the compiler notices an option that has no stored name.
type storedFormat struct {
	CSV     *storedCSV     `json:"csv,omitzero"`
	JSON    *storedJSON    `json:"json,omitzero"`
	Parquet *storedParquet `json:"parquet,omitzero"`
	ORC     *storedORC     `json:"orc,omitzero"`
	Avro    *storedAvro    `json:"avro,omitzero"`
	XML     *storedXML     `json:"xml,omitzero"`
	Auto    *storedAuto    `json:"auto,omitzero"`
}

func storeFormat(f format.Format) (storedFormat, error) {
	switch f := f.(type) {
	case nil:
		return storedFormat{}, nil
	case format.CSV:
		return storedFormat{CSV: new(storedCSV(f))}, nil
	case format.JSON:
		return storedFormat{JSON: new(storedJSON(f))}, nil
	case format.Parquet:
		return storedFormat{Parquet: new(storedParquet(f))}, nil
	case format.ORC:
		return storedFormat{ORC: new(storedORC(f))}, nil
	case format.Avro:
		return storedFormat{Avro: new(storedAvro(f))}, nil
	case format.XML:
		return storedFormat{XML: new(storedXML(f))}, nil
	case format.Auto:
		return storedFormat{Auto: new(storedAuto(f))}, nil
	default:
		return storedFormat{}, fmt.Errorf("a format of type %T cannot be stored", f)
	}
}

func (s storedFormat) format() format.Format {
	switch {
	case s.CSV != nil:
		return format.CSV(*s.CSV)
	case s.JSON != nil:
		return format.JSON(*s.JSON)
	case s.Parquet != nil:
		return format.Parquet(*s.Parquet)
	case s.ORC != nil:
		return format.ORC(*s.ORC)
	case s.Avro != nil:
		return format.Avro(*s.Avro)
	case s.XML != nil:
		return format.XML(*s.XML)
	case s.Auto != nil:
		return format.Auto(*s.Auto)
	default:
		return nil
	}
}

type storedCSV struct {
	FieldDelimiter        string                      `json:"fieldDelimiter,omitzero"`
	RecordDelimiter       string                      `json:"recordDelimiter,omitzero"`
	Quote                 string                      `json:"quote,omitzero"`
	Escape                string                      `json:"escape,omitzero"`
	EscapeUnquoted        string                      `json:"escapeUnquoted,omitzero"`
	Backslashes           bool                        `json:"backslashes,omitzero"`
	SkipLines             int                         `json:"skipLines,omitzero"`
	Header                bool                        `json:"header,omitzero"`
	UniqueNames           bool                        `json:"uniqueNames,omitzero"`
	RowNames              bool                        `json:"rowNames,omitzero"`
	SkipRepeatedHeaders   bool                        `json:"skipRepeatedHeaders,omitzero"`
	SkipTrailer           int                         `json:"skipTrailer,omitzero"`
	SkipBlankLines        bool                        `json:"skipBlankLines,omitzero"`
	SkipEmptyRows         bool                        `json:"skipEmptyRows,omitzero"`
	SkipTrailingEmptyRows bool                        `json:"skipTrailingEmptyRows,omitzero"`
	SingleLine            bool                        `json:"singleLine,omitzero"`
	Ragged                bool                        `json:"ragged,omitzero"`
	TrimSpace             bool                        `json:"trimSpace,omitzero"`
	NullIf                []string                    `json:"nullIf,omitzero"`
	KeepEmpty             bool                        `json:"keepEmpty,omitzero"`
	KeepFormulas          bool                        `json:"keepFormulas,omitzero"`
	DateFormat            string                      `json:"dateFormat,omitzero"`
	TimeFormat            string                      `json:"timeFormat,omitzero"`
	TimestampFormat       string                      `json:"timestampFormat,omitzero"`
	DateOrder             format.DateOrder            `json:"dateOrder,omitzero"`
	Numbers               format.Numbers              `json:"numbers,omitzero"`
	ColumnDateOrder       map[string]format.DateOrder `json:"columnDateOrder,omitzero"`
	ColumnNumbers         map[string]format.Numbers   `json:"columnNumbers,omitzero"`
	BinaryFormat          format.BinaryFormat         `json:"binaryFormat,omitzero"`
	Compression           format.Compression          `json:"compression,omitzero"`
	Encoding              string                      `json:"encoding,omitzero"`
	ReplaceInvalid        bool                        `json:"replaceInvalid,omitzero"`
	KeepBOM               bool                        `json:"keepBOM,omitzero"`
}

type storedJSON struct {
	StripOuterArray bool                        `json:"stripOuterArray,omitzero"`
	RecordsKey      string                      `json:"recordsKey,omitzero"`
	SingleLine      bool                        `json:"singleLine,omitzero"`
	StripNulls      bool                        `json:"stripNulls,omitzero"`
	AllowDuplicate  bool                        `json:"allowDuplicate,omitzero"`
	EnableOctal     bool                        `json:"enableOctal,omitzero"`
	AllowNaN        bool                        `json:"allowNaN,omitzero"`
	TrimSpace       bool                        `json:"trimSpace,omitzero"`
	NullIf          []string                    `json:"nullIf,omitzero"`
	DateFormat      string                      `json:"dateFormat,omitzero"`
	TimeFormat      string                      `json:"timeFormat,omitzero"`
	TimestampFormat string                      `json:"timestampFormat,omitzero"`
	DateOrder       format.DateOrder            `json:"dateOrder,omitzero"`
	ColumnDateOrder map[string]format.DateOrder `json:"columnDateOrder,omitzero"`
	BinaryFormat    format.BinaryFormat         `json:"binaryFormat,omitzero"`
	Compression     format.Compression          `json:"compression,omitzero"`
	Encoding        string                      `json:"encoding,omitzero"`
	ReplaceInvalid  bool                        `json:"replaceInvalid,omitzero"`
	KeepBOM         bool                        `json:"keepBOM,omitzero"`
}

type storedParquet struct {
	BinaryAsText    bool             `json:"binaryAsText,omitzero"`
	TrimSpace       bool             `json:"trimSpace,omitzero"`
	NullIf          []string         `json:"nullIf,omitzero"`
	DateFormat      string           `json:"dateFormat,omitzero"`
	TimeFormat      string           `json:"timeFormat,omitzero"`
	TimestampFormat string           `json:"timestampFormat,omitzero"`
	DateOrder       format.DateOrder `json:"dateOrder,omitzero"`
	ReplaceInvalid  bool             `json:"replaceInvalid,omitzero"`
}

type storedORC struct {
	TrimSpace       bool             `json:"trimSpace,omitzero"`
	NullIf          []string         `json:"nullIf,omitzero"`
	DateFormat      string           `json:"dateFormat,omitzero"`
	TimeFormat      string           `json:"timeFormat,omitzero"`
	TimestampFormat string           `json:"timestampFormat,omitzero"`
	DateOrder       format.DateOrder `json:"dateOrder,omitzero"`
	ReplaceInvalid  bool             `json:"replaceInvalid,omitzero"`
}

type storedAvro struct {
	TrimSpace       bool               `json:"trimSpace,omitzero"`
	NullIf          []string           `json:"nullIf,omitzero"`
	DateFormat      string             `json:"dateFormat,omitzero"`
	TimeFormat      string             `json:"timeFormat,omitzero"`
	TimestampFormat string             `json:"timestampFormat,omitzero"`
	DateOrder       format.DateOrder   `json:"dateOrder,omitzero"`
	Compression     format.Compression `json:"compression,omitzero"`
	ReplaceInvalid  bool               `json:"replaceInvalid,omitzero"`
}

type storedXML struct {
	StripOuterElement  bool               `json:"stripOuterElement,omitzero"`
	PreserveSpace      bool               `json:"preserveSpace,omitzero"`
	DisableAutoConvert bool               `json:"disableAutoConvert,omitzero"`
	Compression        format.Compression `json:"compression,omitzero"`
	Encoding           string             `json:"encoding,omitzero"`
	ReplaceInvalid     bool               `json:"replaceInvalid,omitzero"`
	KeepBOM            bool               `json:"keepBOM,omitzero"`
}

type storedAuto struct {
	Encoding     string           `json:"encoding,omitzero"`
	DateOrder    format.DateOrder `json:"dateOrder,omitzero"`
	Numbers      format.Numbers   `json:"numbers,omitzero"`
	NullIf       []string         `json:"nullIf,omitzero"`
	SkipTrailer  int              `json:"skipTrailer,omitzero"`
	KeepFormulas bool             `json:"keepFormulas,omitzero"`
}
