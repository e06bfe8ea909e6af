package load

import (
	"fmt"
	"slices"
	"sync"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// Operation is what the rows of an append do to a keyed table.
type Operation uint8

// The operations.
const (
	WholeRows Operation = iota
	Delete
	Update
)

// String returns the name that is stored with a reject.
func (op Operation) String() string {
	return [...]string{WholeRows: "", Delete: "delete", Update: "update"}[op]
}

// For returns the stream plan that reads the lines of an operation, or says why the operation is refused.
func (p *Plan) For(op Operation) (*Plan, error) {
	switch {
	case op == WholeRows:
		return p, nil
	case p.state.Definition.Upsert == nil:
		return nil, fmt.Errorf("the table is not keyed, so a channel cannot %s its rows; give it the option Upsert", op)
	default:
		return p.variants[op]()
	}
}

// planVariants puts off each plan until it is wanted, which for most tables is never.
func (p *Plan) planVariants() {
	if p.streaming && p.operation == WholeRows && p.state.Definition.Upsert != nil {
		p.variants = map[Operation]func() (*Plan, error){Delete: sync.OnceValues(p.planDeletes), Update: sync.OnceValues(p.planUpdates)}
	}
}

// planDeletes reads only the columns of the key and the sequence, whatever else a row has.
func (p *Plan) planDeletes() (*Plan, error) {
	deletes := *p
	deletes.operation = Delete
	deletes.columns = slices.DeleteFunc(slices.Clone(p.columns), func(c types.Column) bool { return !p.state.Definition.Upsert.Needs(c.Name) })
	deletes.state.Definition.Evolve, deletes.evolves = false, false
	if p.spec.Match != format.ByExactName {
		deletes.spec.Match = format.ByName
	}
	return &deletes, deletes.compile()
}

func (p *Plan) planUpdates() (*Plan, error) {
	updates := *p
	updates.operation = Update
	return &updates, updates.compile()
}

// planAbsences has the parser say which columns a row lacks, where another plan would fill those. The
// key and the sequence are never filled either, since a default would choose the row that is changed.
func (p *Plan) planAbsences() {
	for i, field := range p.fields {
		if !p.state.Definition.Upsert.Needs(p.parsed[field.Column].Name) {
			p.fallbacks[i] = parse.ToDefault
		}
	}
}
