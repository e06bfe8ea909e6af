package raw

import (
	"reflect"
	"unsafe"
)

// Reflection takes about ten times as long to read a field as a load from the field's offset
// does. So a Path has reflection work out the offsets once, and a Column then follows them in
// each element of a slice. A Column is made only if the types at both ends are those of its
// Path, and it checks its index, so no caller can read memory as a type that it is not.

// Path leads from a value to one of its fields.
type Path struct {
	from, to reflect.Type
	pointers []uintptr // the offset of each pointer on the way, within what the one before points to
	offset   uintptr   // of the field, within what the last pointer points to
}

// PathTo takes an index as reflect.Value.FieldByIndex does. It follows one pointer
// at each step, and also at the start and the end.
func PathTo(from reflect.Type, index []int) *Path {
	p := &Path{from: from, to: from}
	p.followPointer()
	for _, i := range index {
		field := p.to.Field(i)
		p.to = field.Type
		p.offset += field.Offset
		p.followPointer()
	}
	return p
}

func (p *Path) followPointer() {
	if p.to.Kind() == reflect.Pointer {
		p.pointers = append(p.pointers, p.offset)
		p.to, p.offset = p.to.Elem(), 0
	}
}

// Type returns the type that the path ends at.
func (p *Path) Type() reflect.Type { return p.to }

// Slice is a slice of any type. Unlike an interface or a reflect.Value, it lets
// the elements stay on their owner's stack.
type Slice struct {
	element reflect.Type
	first   unsafe.Pointer
	stride  uintptr
	len     int
}

// SliceOf views values, which must not change while the view is in use.
func SliceOf[T any](values []T) Slice {
	return Slice{reflect.TypeFor[T](), unsafe.Pointer(unsafe.SliceData(values)), unsafe.Sizeof(*new(T)), len(values)}
}

// Column is one field of each element of a slice.
type Column[V any] struct {
	first          unsafe.Pointer
	stride, offset uintptr
	len            int
	pointers       []uintptr
}

// ColumnOf panics unless the path leads from the slice's elements to a type
// that is V under another name, or V is struct{}, which reads nothing.
func ColumnOf[V any](s Slice, p *Path) Column[V] {
	v := reflect.TypeFor[V]()
	isSame := p.to.Kind() == v.Kind() && v.Kind() != reflect.Interface && p.to.ConvertibleTo(v)
	if s.element != p.from || !isSame && v.Size() > 0 {
		panic("raw: the path does not lead from the slice to that type")
	}
	return Column[V]{s.first, s.stride, p.offset, s.len, p.pointers}
}

// At returns the field of an element, or nil if a pointer on the way is nil.
func (c *Column[V]) At(i int) *V {
	if uint(i) >= uint(c.len) {
		panic("raw: the index is out of range")
	}
	at := unsafe.Add(c.first, uintptr(i)*c.stride)
	for _, offset := range c.pointers {
		at = *(*unsafe.Pointer)(unsafe.Add(at, offset))
		if at == nil {
			return nil
		}
	}
	return (*V)(unsafe.Add(at, c.offset))
}
