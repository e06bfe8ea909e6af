package lake

import "github.com/penstock/penstock/internal/catalog"

// PipeDeclaration is what CREATE PIPE says of a pipe beside its COPY.
type PipeDeclaration struct {
	Name        catalog.Name
	AutoIngest  bool
	ReplaceRows bool
	// Integration names the events: the DB's source of that name, in any case, or else its queue.
	Integration string
	Properties  catalog.Properties
	Paused      *bool // nil if the statement does not say
}
