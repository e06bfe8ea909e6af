package parquet

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/penstock/penstock/format/internal/columnar"
)

// Writers that are built on Arrow store its schema in the footer, as an IPC
// message in base64. It names the types that Parquet has no annotation for.
const arrowSchemaKey = "ARROW:schema"

// The numbers of fields in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	messageHeaderType, messageHeader = 1, 2
	schemaFields                     = 1
	fieldName                        = 0
	fieldTypeID, fieldType           = 2, 3
	fieldChildren, fieldMetadata     = 5, 6
	pairKey, pairValue               = 0, 1
	typeUnit, timestampZone          = 0, 1
)

// The members of Arrow's union Type that matter here.
const (
	arrowFloat     = 3
	arrowDate      = 8
	arrowTime      = 9
	arrowTimestamp = 10
	arrowDuration  = 18
)

// Arrow's units of time.
const (
	arrowSeconds = iota
	arrowMillis
	arrowMicros
	arrowNanos
)

// arrowType is what the Arrow schema says of a leaf.
type arrowType struct {
	id, unit            int
	zoned               bool
	extension, metadata string
}

// arrowReader lists the leaves of an Arrow schema.
type arrowReader struct {
	flatBuffer
	fields int
}

// attachArrowTypes gives the leaves of a schema their Arrow types. A program may
// copy the Arrow schema into a file with other columns, so a top-level field
// takes the types only if its name and its number of leaves agree.
func attachArrowTypes(root *element, f *footer) error {
	encoded, _ := f.lookUp(arrowSchemaKey)
	if encoded == "" {
		return nil
	}
	byName, err := parseArrowSchema(encoded)
	if err != nil {
		return fmt.Errorf("the Arrow schema in its footer: %w", err)
	}
	for _, field := range root.fields {
		leaves, described := field.appendLeaves(nil), byName[field.Name]
		if len(leaves) != len(described) {
			continue
		}
		for i, e := range leaves {
			e.arrow = &described[i]
		}
	}
	return nil
}

func (e *element) appendLeaves(leaves []*element) []*element {
	if e.isLeaf() {
		return append(leaves, e)
	}
	for _, field := range e.fields {
		leaves = field.appendLeaves(leaves)
	}
	return leaves
}

// parseArrowSchema returns the leaves of each top-level field, by its name.
func parseArrowSchema(encoded string) (map[string][]arrowType, error) {
	framed, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return nil, err
	}
	r := arrowReader{flatBuffer: flatBuffer{data: unframe(string(framed)), unread: len(framed)}}
	const schemaHeader = 1
	message := r.follow(0)
	if r.scalar(message, messageHeaderType, 1, 0) != schemaHeader {
		return nil, errors.New("it is no schema")
	}
	byName := map[string][]arrowType{}
	r.eachTable(r.child(message, messageHeader), schemaFields, func(field int) {
		name := r.text(field, fieldName)
		r.charge(len(name))
		byName[name] = r.appendLeaves(nil, field, 0)
	})
	return byName, r.err
}

// unframe drops what precedes a message: a marker and a length, only the length
// before Arrow 0.15, or nothing.
func unframe(framed string) string {
	const marker, lengthSize = "\xff\xff\xff\xff", 4
	if rest, found := strings.CutPrefix(framed, marker); found && len(rest) >= lengthSize {
		return rest[lengthSize:]
	}
	b := flatBuffer{data: framed}
	if b.unsigned(0, lengthSize) == len(framed)-lengthSize {
		return framed[lengthSize:]
	}
	return framed
}

func (r *arrowReader) appendLeaves(leaves []arrowType, field, depth int) []arrowType {
	r.fields++
	if r.fields > maxFields || depth > 2*columnar.MaxDepth {
		r.err = errors.New("it has more fields or levels than a Parquet schema may")
		return leaves
	}
	before := len(leaves)
	r.eachTable(field, fieldChildren, func(child int) { leaves = r.appendLeaves(leaves, child, depth+1) })
	if len(leaves) > before {
		return leaves
	}
	return append(leaves, r.typeOf(field))
}

func (r *arrowReader) typeOf(field int) arrowType {
	t := arrowType{id: r.scalar(field, fieldTypeID, 1, 0)}
	details := r.child(field, fieldType)
	switch t.id {
	case arrowTimestamp:
		t.unit = r.scalar(details, typeUnit, 2, arrowSeconds)
		t.zoned = r.text(details, timestampZone) != ""
	case arrowTime, arrowDuration:
		t.unit = r.scalar(details, typeUnit, 2, arrowMillis)
	}
	if r.err == nil && t.unit > arrowNanos {
		r.err = fmt.Errorf("it has the unknown unit of time %d", t.unit)
	}
	r.eachTable(field, fieldMetadata, func(pair int) {
		switch r.text(pair, pairKey) {
		case "ARROW:extension:name":
			t.extension = r.text(pair, pairValue)
		case "ARROW:extension:metadata":
			t.metadata = r.text(pair, pairValue)
		}
	})
	return t
}
