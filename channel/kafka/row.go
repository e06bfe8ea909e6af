package kafka

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/types"
)

const (
	metadataColumn = "RECORD_METADATA"
	contentColumn  = "RECORD_CONTENT"
)

// rowEncoder turns records into lines of JSON.
type rowEncoder struct {
	columns map[string]bool // of the table, folded
	evolves bool
	scanner jsonscan.Scanner
	scratch []byte // for a value that is put on one line
	key     []byte // for a field's name
}

// appendRow splices in a value only once it is known to be one whole JSON
// value on one line, so that it can reach neither the metadata nor the next row.
func (e *rowEncoder) appendRow(dst []byte, record *kgo.Record, value []byte, whole bool) ([]byte, error) {
	hasMetadata := e.columns[metadataColumn]
	if value == nil && !hasMetadata {
		return dst, nil // a tombstone would leave no trace but a row of NULLs
	}
	dst = append(dst, '{')
	if hasMetadata {
		dst = append(dst, `"`+metadataColumn+`":`...)
		dst = appendMetadata(dst, record)
		dst = append(dst, ',')
	}
	if value == nil {
		return endRow(dst), nil
	}
	dst, err := e.appendValue(dst, value, whole)
	if err != nil {
		return dst, err
	}
	dst = endRow(dst)
	if len(dst) > channel.MaxAppendSize {
		return nil, fmt.Errorf("the row is %d bytes, over the append size limit of %d MiB", len(dst), channel.MaxAppendSize>>20)
	}
	return dst, nil
}

// appendValue adds the whole value as the content column, or else the value's own fields.
func (e *rowEncoder) appendValue(dst, value []byte, whole bool) ([]byte, error) {
	text, err := e.oneLine(value)
	if err != nil {
		return dst, err
	}
	if whole {
		dst = append(dst, `"`+contentColumn+`":`...)
		return append(dst, text...), nil
	}
	fields, err := e.fieldsOf(text)
	if err != nil {
		return dst, err
	}
	return append(dst, fields...), nil
}

// oneLine returns a whole JSON value with no line break, which lasts until the next call.
func (e *rowEncoder) oneLine(value []byte) ([]byte, error) {
	if !utf8.Valid(value) {
		return nil, errors.New("the value is not UTF-8")
	}
	e.scratch = e.scratch[:0]
	text, fault := e.scanner.Document(&e.scratch, bytes.TrimPrefix(value, []byte("\ufeff")))
	if fault != nil {
		return nil, fault
	}
	return text, nil
}

func endRow(dst []byte) []byte { return append(bytes.TrimSuffix(dst, []byte(",")), "}\n"...) }

// fieldsOf returns what is between the braces of valid JSON.
func (e *rowEncoder) fieldsOf(text []byte) ([]byte, error) {
	if text[0] != '{' {
		return nil, errors.New("the value is not a JSON object, so it has no fields; RecordContent takes any JSON")
	}
	e.scanner.Reset(text)
	end, _, members := e.scanner.Object(0)
	matched := len(members) == 0 || e.evolves
	for _, m := range members {
		e.key = jsonscan.AppendUnquoted(e.key[:0], text[m.KeyStart:m.KeyEnd])
		if len(e.key) == len(metadataColumn) && types.Fold(string(e.key)) == metadataColumn {
			return nil, fmt.Errorf("the value has a field %q, which would pass for the record's metadata", e.key)
		}
		matched = matched || e.columns[types.Fold(string(e.key))]
	}
	// The table would not reject such a row, since the row's metadata always matches a column.
	if !matched {
		return nil, errors.New("no field of the value is the name of a column; Decode can unwrap an envelope")
	}
	return bytes.TrimSpace(text[1 : end-1]), nil
}

// appendReject writes an undecodable record as an array of the metadata, the reason
// and the value. No table takes an array as a row, so every table keeps it as a reject.
func appendReject(dst []byte, record *kgo.Record, cause error) []byte {
	dst = append(dst, '[')
	dst = appendMetadata(dst, record)
	dst = append(dst, ',')
	dst = appendString(dst, cause.Error())
	dst = append(dst, ',')
	dst = appendBytes(dst, record.Value)
	return append(dst, "]\n"...)
}

// The values of kgo.RecordAttrs.TimestampType.
const (
	createTime    = 0
	logAppendTime = 1
)

func appendMetadata(dst []byte, record *kgo.Record) []byte {
	dst = append(dst, `{"topic":`...)
	dst = appendString(dst, record.Topic)
	dst = appendIntField(dst, "partition", int64(record.Partition))
	dst = appendIntField(dst, "offset", record.Offset)
	switch record.Attrs.TimestampType() {
	case createTime:
		dst = appendIntField(dst, "CreateTime", record.Timestamp.UnixMilli())
	case logAppendTime:
		dst = appendIntField(dst, "LogAppendTime", record.Timestamp.UnixMilli())
	}
	dst = appendIntField(dst, "SnowflakeConnectorPushTime", time.Now().UnixMilli())
	if record.Key != nil {
		dst = append(dst, `,"key":`...)
		dst = appendBytes(dst, record.Key)
	}
	if len(record.Headers) > 0 {
		dst = append(dst, `,"headers":`...)
		dst = appendHeaders(dst, record.Headers)
	}
	return append(dst, '}')
}

// appendIntField adds a field that is not the first, and whose name needs no escapes.
func appendIntField(dst []byte, name string, n int64) []byte {
	dst = append(dst, `,"`...)
	dst = append(dst, name...)
	dst = append(dst, `":`...)
	return strconv.AppendInt(dst, n, 10)
}

// appendHeaders keeps the last value of each key.
func appendHeaders(dst []byte, headers []kgo.RecordHeader) []byte {
	last := make(map[string][]byte, len(headers))
	for _, header := range headers {
		// Invalid bytes are replaced first, since two keys that differ only in those are one key in JSON.
		last[string([]rune(header.Key))] = header.Value
	}
	dst = append(dst, '{')
	for i, key := range slices.Sorted(maps.Keys(last)) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendString(dst, key)
		dst = append(dst, ':')
		dst = appendBytes(dst, last[key])
	}
	return append(dst, '}')
}

// appendBytes loses nothing: what is not text becomes {"base64":"..."}.
func appendBytes(dst, data []byte) []byte {
	switch {
	case data == nil:
		return append(dst, "null"...)
	case utf8.Valid(data):
		return appendString(dst, string(data))
	default:
		dst = append(dst, `{"base64":"`...)
		dst = base64.StdEncoding.AppendEncode(dst, data)
		return append(dst, `"}`...)
	}
}

func appendString(dst []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return append(dst, quoted...)
}
