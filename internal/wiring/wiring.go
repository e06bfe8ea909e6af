// Package wiring lets the module's packages call each other through names that
// users can neither see nor reach. The compiler checks every such call, and
// nothing is registered or stored.
//
// A public package makes those functions the methods of an empty, unexported
// type, and embeds a [Door] to it in one of its exported structs. Others then call
//
//	wiring.Of[table.Table]().Stored(t)
package wiring

// Door leads to a T. Embed it by an unexported alias, so that the field is unexported too.
type Door[T any] struct{}

func (Door[T]) leadsTo(T) {}

// Of returns what the door in Host leads to.
func Of[Host interface{ leadsTo(T) }, T any]() (inside T) { return inside }

// Sealed is embedded in an interface that stands for penstock.DB. No user can
// implement that from scratch, so it can gain methods.
type Sealed interface{ sealed() }

// Seal is embedded in penstock.DB, to make it Sealed.
type Seal struct{}

func (Seal) sealed() {}

// TemporaryPrefix starts the name of a file that a local backend has not committed.
const TemporaryPrefix = ".penstock-tmp-"

// MemoryVersion starts each version of a file in a stage.Memory. A version
// passes through whatever wraps a backend, as the backend's type does not.
const MemoryVersion = "memory-"

// LocalRules are how a lake's use of a local folder differs from stage.Local.
type LocalRules struct {
	// PrivateRoot gives the folder the mode 0700, if it has to be made.
	PrivateRoot bool
	// PrivateFiles gives every new file the mode 0600.
	PrivateFiles bool
	// Unwatched are folders that a watch stays out of, by paths that end in "/".
	Unwatched []string
}
