// Package inuse shares a value among its users, for as long as it has any. So
// nothing stays behind of a table or a pipe, whichever process dropped it.
package inuse

import (
	"maps"
	"weak"
)

// Map keeps no value alive. The zero value is ready. It is not safe for concurrent use.
type Map[K comparable, V any] struct {
	values  map[K]weak.Pointer[V]
	sweepAt int // the size at which unused keys are next removed
}

// Share returns the key's value, which is fresh unless another is still in use.
func (m *Map[K, V]) Share(key K, fresh *V) *V {
	if value := m.values[key].Value(); value != nil {
		return value
	}
	if m.values == nil {
		m.values = map[K]weak.Pointer[V]{}
	}
	// To sweep only when the map has doubled keeps the cost of a key constant.
	if len(m.values) >= m.sweepAt {
		maps.DeleteFunc(m.values, func(_ K, p weak.Pointer[V]) bool { return p.Value() == nil })
		m.sweepAt = 2 * len(m.values)
	}
	m.values[key] = weak.Make(fresh)
	return fresh
}

// Values returns those in use, and maybe some that were until recently.
func (m *Map[K, V]) Values() (values []*V) {
	for _, p := range m.values {
		if value := p.Value(); value != nil {
			values = append(values, value)
		}
	}
	return values
}
