package parquet

import "errors"

var (
	errOutsideBuffer = errors.New("an offset points outside it")
	errSharedTables  = errors.New("its fields overlap")
)

// flatBuffer reads FlatBuffers, and checks each offset. Arrow's own reader trusts
// them, and allocates and recurses by what they say. A table is known by its
// position, and an absent one is 0. After an error, every field is absent.
type flatBuffer struct {
	data string
	// unread is how many bytes are left. It keeps a table that many others refer to from being read without end.
	unread int
	err    error
}

func (b *flatBuffer) slice(at, size int) string {
	if b.err == nil && (at < 0 || size < 0 || size > len(b.data)-at) {
		b.err = errOutsideBuffer
	}
	if b.err != nil {
		return ""
	}
	return b.data[at : at+size]
}

func (b *flatBuffer) unsigned(at, size int) (n int) {
	data := b.slice(at, size)
	for i := range len(data) {
		n |= int(data[i]) << (8 * i)
	}
	return n
}

func (b *flatBuffer) charge(size int) {
	b.unread -= size
	if b.err == nil && b.unread < 0 {
		b.err = errSharedTables
	}
}

// follow returns the position that the offset at a position points to.
func (b *flatBuffer) follow(at int) int { return at + b.unsigned(at, 4) }

// position returns where a table has a field, or 0.
func (b *flatBuffer) position(table, field int) int {
	if table == 0 {
		return 0
	}
	vtable := table - int(int32(b.unsigned(table, 4)))
	entry := 4 + 2*field // after the sizes of the vtable and of the table
	if entry >= b.unsigned(vtable, 2) {
		return 0
	}
	if offset := b.unsigned(vtable+entry, 2); offset != 0 {
		return table + offset
	}
	return 0
}

func (b *flatBuffer) scalar(table, field, size, byDefault int) int {
	if at := b.position(table, field); at != 0 {
		return b.unsigned(at, size)
	}
	return byDefault
}

// child returns the position of the table, vector or string in a field, or 0.
func (b *flatBuffer) child(table, field int) int {
	if at := b.position(table, field); at != 0 {
		return b.follow(at)
	}
	return 0
}

func (b *flatBuffer) text(table, field int) string {
	if at := b.child(table, field); at != 0 {
		return b.slice(at+4, b.unsigned(at, 4))
	}
	return ""
}

// eachTable visits the tables of the vector in a field.
func (b *flatBuffer) eachTable(table, field int, visit func(table int)) {
	vector := b.child(table, field)
	if vector == 0 {
		return
	}
	for i := range b.unsigned(vector, 4) {
		b.charge(4)
		item := b.follow(vector + 4 + 4*i)
		if b.err != nil {
			return
		}
		visit(item)
	}
}
