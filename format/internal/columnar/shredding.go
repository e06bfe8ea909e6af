package columnar

// A Variant is a group of up to three parts. Its value is either encoded, with
// the keys of its objects in the metadata, or "shredded" into a typed value.
// Each element of a typed list, and each field of a typed object, is again a
// group of an encoded and a typed value. Only an object may be split between the two.
const (
	metadataPart = "metadata"
	encodedPart  = "value"
	typedPart    = "typed_value"
)

// IsVariantLayout reports whether a Struct has the fields of a Variant.
func (t *Type) IsVariantLayout() bool {
	for _, part := range t.Children {
		if part.Name == metadataPart {
			return t.isVariantGroup(true)
		}
	}
	return false
}

func (t *Type) isVariantGroup(isOutermost bool) bool {
	if t.Kind != Struct || t.repeatedName() != "" {
		return false
	}
	for _, part := range t.Children {
		switch {
		case part.Kind == Unreadable: // it is refused for its own reason
		case part.Name == encodedPart && part.Kind == Binary:
		case part.Name == metadataPart && part.Kind == Binary && isOutermost:
		case part.Name == typedPart && part.isShreddedValue():
		default:
			return false
		}
	}
	return true
}

func (t *Type) isShreddedValue() bool {
	for _, child := range t.Children {
		if !child.isVariantGroup(false) {
			return false
		}
	}
	return t.Kind != Map && t.Kind != Variant
}

// part returns a part of a group, with the row that the group's row has in it.
// The array is nil if the group lacks the part, or either is NULL.
func (a *Array) part(name string, row int) (*Array, int) {
	if a.IsNull(row) {
		return nil, 0
	}
	at := int(a.Offsets[row])
	for i := range a.Children {
		if part := &a.Children[i]; part.Of.Name == name && !part.IsNull(at) {
			return part, at
		}
	}
	return nil, 0
}

// isMissing reports whether a group has no value, which is how an object lacks a field.
func (a *Array) isMissing(row int) bool {
	encoded, _ := a.part(encodedPart, row)
	typed, _ := a.part(typedPart, row)
	return encoded == nil && typed == nil
}

// variantKind returns the kind of a Variant's outermost value, which is Null if the value is corrupt.
func (a *Array) variantKind(row int) Kind {
	if typed, _ := a.part(typedPart, row); typed != nil {
		return typed.Of.Kind
	}
	encoded, at := a.part(encodedPart, row)
	if encoded == nil {
		return Null
	}
	v, _ := parseVariantValue(encoded.Text(at)) // spelling the value reports the error
	return v.kind
}
