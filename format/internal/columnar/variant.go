package columnar

import (
	"bytes"
	"slices"

	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

const (
	// maxVariantDepth leaves room in the JSON for the types around a Variant.
	maxVariantDepth = jsonscan.MaxDepth - MaxDepth
	// maxVariantKeys limits the keys of an object and of the objects around it, which are held to be sorted.
	maxVariantKeys = 1 << 20
)

var (
	errVariantDeep     = types.Errorf(types.CodeTooLarge, "a VARIANT is over the nesting limit of %d levels", maxVariantDepth)
	errVariantWide     = types.Errorf(types.CodeTooLarge, "an object in a VARIANT is over the limit of %d keys", maxVariantKeys)
	errVariantLarge    = TooLarge("a VARIANT, as JSON,", MaxRecordSize)
	errVariantOverlap  = corruptVariant("its values overlap")
	errVariantConflict = corruptVariant("a value is both shredded and not shredded")
)

// variantSpeller writes one Variant as JSON. Keys are sorted, so that the JSON
// does not depend on how the writer shredded the value.
type variantSpeller struct {
	*speller
	keys variantKeys
	// unread is how many encoded bytes are left. Without that count, offsets that
	// point to one value many times would make JSON of exponential size.
	unread   int
	keyBytes int // of all the keys so far
}

// member is a field of an object, whose value is either encoded or a row of a group.
type member struct {
	key     []byte
	encoded []byte
	group   *Array
}

func (s *speller) variant(dst []byte, a *Array, row int) []byte {
	s.members, s.names = s.members[:0], s.names[:0]
	w := variantSpeller{speller: s}
	written, err := w.whole(dst, a, row)
	if err != nil {
		s.fail(err)
		return append(written[:len(dst)], "null"...)
	}
	return written
}

func (w *variantSpeller) whole(dst []byte, a *Array, row int) (_ []byte, err *types.Error) {
	metadata, at := a.part(metadataPart, row)
	if metadata == nil {
		return dst, corruptVariant("it has no metadata")
	}
	if w.keys, err = parseVariantKeys(metadata.Text(at)); err != nil {
		return dst, err
	}
	return w.group(dst, a, row, 0)
}

// group appends the value that a group has in its encoded part, its typed part, or both.
func (w *variantSpeller) group(dst []byte, a *Array, row, depth int) ([]byte, *types.Error) {
	encoded, encodedRow := a.part(encodedPart, row)
	typed, typedRow := a.part(typedPart, row)
	var data []byte
	if encoded != nil {
		data = encoded.Text(encodedRow)
		w.unread += len(data)
	}
	switch {
	case typed == nil && encoded == nil:
		return append(dst, "null"...), nil
	case typed == nil:
		return w.encoded(dst, data, depth)
	case encoded != nil:
		return w.splitObject(dst, data, typed, typedRow, depth)
	case typed.Of.Kind == Struct:
		return w.object(dst, &variantValue{}, typed, typedRow, depth)
	case typed.Of.Kind == List:
		return w.typedList(dst, typed, typedRow, depth)
	default:
		return w.json(dst, typed, typedRow), nil
	}
}

func (w *variantSpeller) splitObject(dst, data []byte, typed *Array, row, depth int) ([]byte, *types.Error) {
	rest, err := w.parse(data, depth)
	if err != nil {
		return dst, err
	}
	if rest.kind != Struct || typed.Of.Kind != Struct {
		return dst, errVariantConflict
	}
	return w.object(dst, &rest, typed, row, depth)
}

func (w *variantSpeller) typedList(dst []byte, list *Array, row, depth int) (_ []byte, err *types.Error) {
	dst = append(dst, '[')
	for i := int(list.Offsets[row]); i < int(list.Offsets[row+1]) && w.hasRoom(dst); i++ {
		if dst, err = w.group(dst, &list.Children[0], i, depth+1); err != nil {
			return dst, err
		}
		dst = append(dst, ',')
	}
	return spell.Close(dst, ']'), nil
}

func (w *variantSpeller) parse(data []byte, depth int) (variantValue, *types.Error) {
	v, err := parseVariantValue(data)
	w.unread -= v.ownSize
	switch {
	case err != nil:
		return v, err
	case w.unread < 0:
		return v, errVariantOverlap
	case depth >= maxVariantDepth && (v.kind == Struct || v.kind == List):
		return v, errVariantDeep
	}
	return v, nil
}

func (w *variantSpeller) encoded(dst, data []byte, depth int) ([]byte, *types.Error) {
	v, err := w.parse(data, depth)
	switch {
	case err != nil:
		return dst, err
	case v.kind == Struct:
		return w.object(dst, &v, nil, 0, depth)
	case v.kind != List:
		return w.primitive(dst, &v)
	}
	dst = append(dst, '[')
	for i := 0; i < v.count && w.hasRoom(dst); i++ {
		if dst, err = w.encoded(dst, v.item(i), depth+1); err != nil {
			return dst, err
		}
		dst = append(dst, ',')
	}
	return spell.Close(dst, ']'), nil
}

// object appends the fields of an encoded object together with those of a typed one, which may be nil.
func (w *variantSpeller) object(dst []byte, v *variantValue, typed *Array, row, depth int) (_ []byte, err *types.Error) {
	outer := len(w.members)
	if err := w.addEncodedMembers(v); err != nil {
		return dst, err
	}
	if typed != nil {
		row = int(typed.Offsets[row])
		w.addTypedMembers(typed.Children, row)
	}
	members := w.members[outer:]
	slices.SortFunc(members, func(a, b member) int { return bytes.Compare(a.key, b.key) })
	dst = append(dst, '{')
	for i := 0; i < len(members) && w.hasRoom(dst); i++ {
		m := &members[i]
		if i > 0 && bytes.Equal(m.key, members[i-1].key) {
			return dst, types.Errorf(types.CodeJSON, "the key %s is repeated in an object of a VARIANT", types.Quote(m.key))
		}
		dst = append(spell.Quoted(dst, m.key), ':')
		if m.group != nil {
			dst, err = w.group(dst, m.group, row, depth+1)
		} else {
			dst, err = w.encoded(dst, m.encoded, depth+1)
		}
		if err != nil {
			return dst, err
		}
		dst = append(dst, ',')
	}
	w.members = w.members[:outer]
	return spell.Close(dst, '}'), nil
}

func (w *variantSpeller) addEncodedMembers(v *variantValue) *types.Error {
	if len(w.members)+v.count > maxVariantKeys {
		return errVariantWide
	}
	for i := range v.count {
		key, err := w.keys.key(v.ids.at(i))
		if err != nil {
			return err
		}
		w.keyBytes += len(key)
		if w.keyBytes > MaxRecordSize {
			return errVariantLarge
		}
		w.members = append(w.members, member{key: w.valid(key), encoded: v.item(i)})
	}
	return nil
}

func (w *variantSpeller) addTypedMembers(fields []Array, row int) {
	for i := range fields {
		if fields[i].isMissing(row) {
			continue
		}
		start := len(w.names)
		w.names = append(w.names, fields[i].Of.Name...)
		w.members = append(w.members, member{key: w.names[start:], group: &fields[i]})
	}
}
