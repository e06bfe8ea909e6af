package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/penstock/penstock/internal/types"
)

const (
	maxThriftDepth   = 32
	maxThriftStructs = 8 << 20

	schemaField = 2 // of the footer
)

// unmarshaler decodes Thrift's compact protocol. The library allocates a list
// by its stated size and recurses without a bound, so a message is walked
// first, to prove that it is shallow and all there.
type unmarshaler struct {
	reader  thrift.BytesReader
	structs int
}

// unmarshal decodes the struct at the start of data, and returns its length.
// Its strings share the memory of data.
func unmarshal[T any](u *unmarshaler, data []byte, message *T) (int, error) {
	if u.reader == nil {
		u.reader = new(thrift.CompactProtocol).NewReaderFromBytes(nil)
	}
	u.reader.ResetBytes(data)
	u.structs = 0
	if err := u.walk(thrift.STRUCT, 0); errors.Is(err, io.EOF) {
		return 0, io.ErrUnexpectedEOF
	} else if err != nil {
		return 0, err
	}
	u.reader.ResetBytes(data)
	err := thrift.NewDecoder(u.reader).Decode(message)
	return u.reader.BytesRead(), err
}

func (u *unmarshaler) walk(t thrift.Type, depth int) (err error) {
	if depth > maxThriftDepth {
		return fmt.Errorf("it nests beyond %d levels", maxThriftDepth)
	}
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = u.reader.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = u.reader.ReadInt64()
	case thrift.DOUBLE:
		_, err = u.reader.ReadFloat64()
	case thrift.BINARY:
		_, err = u.reader.ReadBytes()
	case thrift.STRUCT:
		err = u.walkStruct(depth + 1)
	case thrift.LIST, thrift.SET:
		_, err = u.walkList(depth)
	case thrift.MAP:
		var pairs thrift.Map
		for pairs, err = u.reader.ReadMap(); err == nil && pairs.Size > 0; pairs.Size-- {
			if err = u.walk(pairs.Key, depth+1); err == nil {
				err = u.walk(pairs.Value, depth+1)
			}
		}
	default:
		err = fmt.Errorf("it has the unknown Thrift type %d", t)
	}
	return err
}

func (u *unmarshaler) walkStruct(depth int) error {
	if u.structs++; u.structs > maxThriftStructs {
		return types.Errorf(types.CodeTooLarge, "the footer is over the limit of %d entries", maxThriftStructs)
	}
	for id := int16(0); ; {
		field, err := u.reader.ReadField()
		if err != nil || field.Type == thrift.STOP {
			return err
		}
		if !field.Delta {
			id = 0
		}
		id += field.ID
		if field.Type == thrift.TRUE || field.Type == thrift.FALSE { // the type is the value
			continue
		}
		if depth == 1 && id == schemaField && (field.Type == thrift.LIST || field.Type == thrift.SET) {
			err = u.walkSchema(depth)
		} else {
			err = u.walk(field.Type, depth)
		}
		if err != nil {
			return err
		}
	}
}

func (u *unmarshaler) walkList(depth int) (size int32, err error) {
	list, err := u.reader.ReadList()
	for left := list.Size; err == nil && left > 0; left-- {
		err = u.walk(list.Type, depth+1)
	}
	return list.Size, err
}

// walkSchema refuses too many fields before they are decoded, each to many times its size.
func (u *unmarshaler) walkSchema(depth int) error {
	fields, err := u.walkList(depth)
	if err == nil && fields > maxFields {
		return types.Errorf(types.CodeTooLarge, "the schema is over the limit of %d fields", maxFields)
	}
	return err
}
