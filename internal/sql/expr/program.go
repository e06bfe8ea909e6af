// Package expr checks the types of SQL expressions, and evaluates them a batch
// at a time. The Go API takes them as text.
//
// Compile binds Nodes to terms, each of which yields a vector. A row that fails
// is noted in the Frame and goes on as a NULL. A conditional hides from its
// branch the rows that do not take it, and a hidden row cannot fail.
package expr

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// Env is what expressions mean beyond their text. The zero value is the default.
type Env struct {
	// Spelling is how casts read text. Its Location is the session's time zone.
	Spelling convert.Options
	// Functions are the user's, by name in upper case.
	Functions map[string]Function
}

func (e *Env) zone() *time.Location { return cmp.Or(e.Spelling.Location, time.UTC) }

// Input is one of the vectors that a Frame is given.
type Input struct {
	Index int
	Type  types.Type
}

// Scope returns the input that stands for a node, or nil. It is asked of every
// node before the node's parts. certain says that every row takes the node, and
// must fail if it does.
type Scope func(n *syntax.Node, certain bool) (*Input, error)

// Columns is the scope of a table's columns, by name or by $n, whatever their qualifier.
func Columns(columns []types.Column) Scope {
	return func(n *syntax.Node, _ bool) (*Input, error) {
		var names []string
		for i, c := range columns {
			if n.Op == syntax.Column && types.Fold(c.Name) == types.Fold(n.Name) || n.Op == syntax.Field && n.Position == i+1 {
				return &Input{i, c.Type}, nil
			} else if n.Op == syntax.Column {
				names = append(names, c.Name)
			}
		}
		if n.Op == syntax.Column {
			return nil, n.Errorf(syntax.CodeIdentifier, "there is no column %s%s", types.Quote(n.Name), syntax.Nearest(n.Name, names))
		}
		return nil, nil
	}
}

// Program is expressions that have been checked. It is safe for concurrent use.
type Program struct {
	// Types are those of the results. One that is only ever NULL is VARCHAR.
	Types []types.Type
	// Volatile says that two rows of the same inputs may differ, as by RANDOM.
	Volatile bool
	// Ordered says that a row's result depends on the rows before it, as by a seeded RANDOM.
	Ordered bool
	// Timed says that a result depends on Frame.Now.
	Timed bool
	// Nodes counts those of the expressions. Evaluation holds a few bytes a row for each.
	Nodes int

	terms []term
}

// Compile checks the nodes. The scope may be nil. If targets is not, each result
// is converted as for a column of that type, unless the type is zero.
func Compile(env Env, scope Scope, nodes []*syntax.Node, targets []types.Type) (*Program, error) {
	p := &Program{}
	compiler := NewCompiler(env, scope, p)
	for i, n := range nodes {
		var target types.Type
		if targets != nil {
			target = targets[i]
		}
		if err := compiler.Add(n, target); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Compiler is Compile a node at a time.
type Compiler struct{ binder binder }

// NewCompiler returns one that adds to the program.
func NewCompiler(env Env, scope Scope, p *Program) *Compiler {
	return &Compiler{binder{Env: &env, scope: scope, program: p}}
}

// Add gives the program one more result.
func (c *Compiler) Add(n *syntax.Node, target types.Type) error {
	return c.Assign(n, types.Column{Type: target})
}

// Assign is Add for the values of a column, which may be Exact.
func (c *Compiler) Assign(n *syntax.Node, to types.Column) error {
	mode := assigning
	if to.Exact {
		mode |= exactly
	}
	b := &c.binder
	t, err := b.bind(n, true)
	switch {
	case err != nil:
	case to.Type.Kind != 0:
		t, err = b.cast(n.Place, t, to.Type, mode)
	case t.Kind == 0:
		t, err = b.cast(n.Place, t, types.Of(types.Varchar), 0)
	}
	if err == nil {
		b.program.terms, b.program.Types = append(b.program.terms, t), append(b.program.Types, t.Type)
	}
	return err
}

// Evaluate returns the value of a node that refers to no column, converted to
// the target unless that is zero.
func Evaluate(env Env, n *syntax.Node, target types.Type, now time.Time) (*column.Vector, error) {
	p, err := Compile(env, nil, []*syntax.Node{n}, []types.Type{target})
	if err != nil {
		return nil, err
	}
	results, faults := (&Frame{Now: now}).Run(p, nil, 1)
	if len(faults) > 0 {
		return nil, faults[0].Err
	}
	return results[0], nil
}

// term is a node with its type, which is zero for a bare NULL.
type term struct {
	types.Type
	eval     func(f *Frame) *column.Vector // whose result must not be changed
	constant *column.Value
	// fromGo marks a time.Time of the program. Its zone is often just the machine's, so
	// only a TIMESTAMP_TZ takes its offset. A cast to another type reads it in the session's zone.
	fromGo bool
}

// Frame is the memory in which one goroutine runs programs. The zero value is ready.
type Frame struct {
	Now time.Time // for CURRENT_TIMESTAMP
	// Room, unless it is zero, is the bytes of text that a Run of several rows may make.
	// A caller that sets it cuts its batches itself, by that and by the program's Nodes.
	Room int
	// Crowded says that the latest Run gave up for lack of Room. Its results and
	// faults then mean nothing, and the rows must be run a few at a time.
	Crowded bool
	// Shortened lists the results for which a cast of text has dropped digits, in any Run.
	Shortened []int

	textPerRow int // in the latest piece; zero before the first

	room   int // for text, or zero for no limit but maxText
	made   int // bytes of text
	inputs []*column.Vector
	rows   int
	hidden []bool // by row; nil if none is
	result int    // that is being evaluated
	faults map[int]Fault

	spareMasks [][]bool // see only

	results []*column.Vector
	vectors []*column.Vector
	used    int
	found   map[*document][]*column.Vector
	shared  map[*term]*column.Vector // see once
	texts   [][]byte
	scratch []byte
	report  convert.Report
	scanner jsonscan.Scanner
}

// Fault is a row that failed, with the first result that it failed in.
type Fault struct {
	Row, Result int
	Err         *types.Error
}

// Run evaluates a program on that many rows. The results, which may be inputs,
// last until the next Run. In them a row that failed has any value. The faults
// are in the order of their rows.
func (f *Frame) Run(p *Program, inputs []*column.Vector, rows int) (results []*column.Vector, faults []Fault) {
	if f.Room == 0 {
		return f.joinPieces(p, inputs, rows)
	}
	f.run(p, inputs, rows, f.Room)
	return f.results, f.sortedFaults()
}

// run evaluates all the rows at once.
func (f *Frame) run(p *Program, inputs []*column.Vector, rows, room int) {
	f.inputs = inputs
	f.rows = rows
	f.room = room
	f.used = 0
	f.made = 0
	f.Crowded = false
	clear(f.faults)
	clear(f.found)
	clear(f.shared)
	f.dropLongVectors()
	f.results = make([]*column.Vector, len(p.terms))
	for i, t := range p.terms {
		f.result = i
		f.results[i] = t.eval(f)
	}
}

func (f *Frame) sortedFaults() []Fault {
	return slices.SortedFunc(maps.Values(f.faults), func(a, b Fault) int { return a.Row - b.Row })
}

// dropLongVectors bounds what is kept for reuse. Each vector keeps the memory of its
// longest text, and each run may put its text in another, as the branches of a CASE do.
func (f *Frame) dropLongVectors() {
	kept := 0
	for _, v := range f.vectors {
		kept += cap(v.Bytes)
	}
	if kept > 2*max(pieceText, f.room) {
		f.vectors = nil
	}
}

// vector returns an empty one that lasts until the next Run.
func (f *Frame) vector(t types.Type) *column.Vector {
	if f.used == len(f.vectors) {
		f.vectors = append(f.vectors, &column.Vector{})
	}
	v := f.vectors[f.used]
	if f.used++; v.Type != t || t.Kind == 0 {
		*v = column.NewVector(t)
	}
	v.Truncate(0)
	return v
}

// spend counts text against the room.
func (f *Frame) spend(bytes int) {
	f.made += bytes
	f.Crowded = f.made > f.room && f.room > 0 && f.rows > 1
}

func (f *Frame) isHidden(row int) bool { return f.Crowded || f.hidden != nil && f.hidden[row] }

func (f *Frame) fail(row int, err *types.Error) {
	if _, earlier := f.faults[row]; earlier || f.isHidden(row) {
		return
	}
	if f.faults == nil {
		f.faults = map[int]Fault{}
	}
	f.faults[row] = Fault{row, f.result, err}
}

// only evaluates a term for the rows that take it. The others have any value.
func (f *Frame) only(t term, takes func(row int) bool) *column.Vector {
	outer, hidden := f.hidden, f.mask()
	for row := range hidden {
		hidden[row] = f.isHidden(row) || !takes(row)
	}
	f.hidden = hidden
	defer func() {
		f.hidden = outer
		f.spareMasks = append(f.spareMasks, hidden)
	}()
	return t.eval(f)
}

// mask returns a flag for each row, with any value.
func (f *Frame) mask() []bool {
	last := len(f.spareMasks) - 1
	if last < 0 {
		return make([]bool, f.rows)
	}
	mask := f.spareMasks[last]
	f.spareMasks = f.spareMasks[:last]
	return slices.Grow(mask[:0], f.rows)[:f.rows]
}
