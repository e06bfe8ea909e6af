// Package wiring lets one public package construct another's types through names
// that users can neither see nor reach. The compiler checks every such call, and
// nothing is registered or stored.
//
// A public package makes its constructors the methods of an empty, unexported type,
// and embeds an [Accessor] of that type in one of its exported structs. Others then call
//
//	wiring.Of[channel.Channel]().NewEngine(l)
//
// Logic that several packages need belongs in an internal package, not here.
package wiring

// Accessor lets [Of] reach a T. Embed it by an unexported alias, so that the field is unexported too.
type Accessor[T any] struct{}

func (Accessor[T]) gives(T) {}

// Of returns the T of the Accessor that Host embeds.
func Of[Host interface{ gives(T) }, T any]() (inside T) { return inside }
