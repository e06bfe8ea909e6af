package load

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// transform is the part of a Select that the parser cannot do. A field that is
// only moved or cast goes straight to its column. The others go to further
// columns of the parser's batch, from which a program fills the rest.
type transform struct {
	program *expr.Program
	columns []int // of each of its results
}

// selection plans a Select.
type selection struct {
	plan   *Plan
	shape  parse.RecordShape
	uses   map[string]int // of each key
	inputs map[string]*expr.Input
	target string // the column whose expression is being planned
}

var metadataTypes = map[string]types.Kind{
	FileName: types.Varchar, RowNumber: types.Int, ContentKey: types.Varchar, LastModified: types.TimestampNTZ, StartScanTime: types.TimestampLTZ,
}

// planSelect gives each of the listed columns its expression.
func (p *Plan) planSelect(listed []int) error {
	if len(listed) != len(p.spec.Select) {
		return fmt.Errorf("it has %d expressions for %d columns", len(p.spec.Select), len(listed))
	}
	if p.spec.Match != format.MatchAuto && p.spec.Match != format.ByPosition {
		return errors.New("it cannot go with matching by name")
	}
	traits, err := traitsForExpressions(p.spec.Format)
	if err != nil {
		return err
	}
	s := &selection{plan: p, shape: traits.Shape, inputs: map[string]*expr.Input{}}
	env := expr.Env{Functions: p.lake.Functions, Spelling: traits.Spelling}
	env.Spelling.Location, env.Spelling.Truncate = p.spec.Location, p.spec.Truncate
	env.Spelling.StrictEpochs = !p.spec.AnyEpoch
	nodes := make([]*syntax.Node, len(listed))
	for i, text := range p.spec.Select {
		nodes[i], err = syntax.Parse(text)
		if err != nil {
			return fmt.Errorf("the expression for column %q: %w", p.columns[listed[i]].Name, err)
		}
	}
	s.findKeys(nodes)

	p.transform = &transform{program: &expr.Program{}}
	compiler := expr.NewCompiler(env, s.resolve, p.transform.program)
	for i, n := range nodes {
		c := p.columns[listed[i]]
		if isFileName(n) {
			p.fileNameColumns = append(p.fileNameColumns, listed[i])
		}
		if source := s.direct(n, c); source != nil {
			s.read(source, listed[i])
			continue
		}
		s.target = c.Name
		p.transform.columns = append(p.transform.columns, listed[i])
		if err := compiler.Assign(n, c); err != nil {
			return fmt.Errorf("the expression for column %q: %w", c.Name, err)
		}
	}
	if len(p.fields) == 0 { // the records must still be found
		_, err = s.resolve(&syntax.Node{Op: syntax.Field, Position: 1}, false)
	}
	p.match = parse.ByPosition
	if s.shape == parse.ValueByKey {
		p.match = parse.ByExactName
	}
	return err
}

// traitsForExpressions refuses a format whose records expressions cannot read.
func traitsForExpressions(f format.Format) (parse.Traits, error) {
	traits := formats.NewTraits(f)
	if traits.Shape == parse.VaryingShape {
		return traits, errors.New("it needs an explicit format, since what $1 means depends on that")
	}
	return traits, nil
}

// findKeys sees whether the paths into $1 can be read as fields, for which by key
// each is cut after its first. If $1 is used in any other way, it must be read whole.
func (s *selection) findKeys(nodes []*syntax.Node) {
	if s.shape != parse.ValueByKey && s.shape != parse.ValueByPath {
		return
	}
	var paths []*syntax.Node
	fields := 0
	for _, root := range nodes {
		for n := range root.All() {
			if n.Op == syntax.Field {
				fields++
			} else if s.isPart(n) {
				paths = append(paths, n)
			}
		}
	}
	if fields != len(paths) || fields == 0 {
		s.shape = parse.WholeValue
	}
	if s.shape != parse.ValueByKey {
		return
	}
	s.uses = map[string]int{}
	for _, n := range paths {
		s.uses[n.Path[0].Key]++
		if len(n.Path) > 1 {
			first := *n
			first.Path = n.Path[:1]
			n.Path = n.Path[1:]
			n.Args = []*syntax.Node{&first}
		}
	}
}

// isPart reports whether a node is a path into $1 that the parser can find.
func (s *selection) isPart(n *syntax.Node) bool {
	if n.Op != syntax.Reach || n.Args[0].Op != syntax.Field || n.Args[0].Position != 1 {
		return false
	}
	return s.shape == parse.ValueByPath || s.shape == parse.ValueByKey && n.Path[0].Index == jsonscan.ByKey && n.Path[0].Key != ""
}

// isSource reports whether the parser can convert a node to any type. A key can
// be matched with only one column.
func (s *selection) isSource(n *syntax.Node) bool {
	if s.shape == parse.TextFields {
		return n.Op == syntax.Field
	}
	return s.shape == parse.ValueByKey && s.isPart(n) && s.uses[n.Path[0].Key] == 1
}

// direct returns the source of an expression that only moves it to that column. A
// cast may change a value where an Exact column would not, so it stays a step of its own.
func (s *selection) direct(n *syntax.Node, to types.Column) *syntax.Node {
	isSameCast := n.Type == to.Type && !to.Exact
	isOnlyText := n.Type == types.Of(types.Varchar) && (s.shape == parse.TextFields || to.Type.Kind == types.Varchar)
	if s.isConversion(n) && (isSameCast || isOnlyText) {
		n = n.Args[0]
	}
	if s.isSource(n) {
		return n
	}
	return nil
}

func (s *selection) isConversion(n *syntax.Node) bool {
	return n.Op == syntax.CastTo && n.Name == "CAST" && !n.Type.Kind.IsJSON() && s.isSource(n.Args[0])
}

func (s *selection) read(source *syntax.Node, column int) {
	field := parse.Field{Column: column, Position: source.Position - 1}
	if s.shape == parse.ValueByPath {
		field = parse.Field{Column: column, Path: source.Path}
	} else if source.Op == syntax.Reach {
		field = parse.Field{Column: column, Name: source.Path[0].Key}
	}
	s.plan.fields = append(s.plan.fields, field)
}

// resolve is the scope of the expressions.
func (s *selection) resolve(n *syntax.Node, certain bool) (*expr.Input, error) {
	source, t := n, types.Of(types.Variant)
	switch {
	case n.Op == syntax.Column:
		return s.metadata(n)
	case certain && s.isConversion(n):
		source, t = n.Args[0], n.Type
	case n.Op == syntax.Field && s.shape == parse.TextFields:
		t = types.Type{Kind: types.Varchar, Length: types.MaxVarchar}
	case n.Op == syntax.Field && n.Position > 1:
		return nil, oneValueError(n)
	case n.Op != syntax.Field && !s.isPart(n):
		return nil, nil
	}
	in, isNew := s.input(n, t)
	if isNew {
		s.read(source, in.Index)
	}
	return in, nil
}

func oneValueError(n *syntax.Node) error {
	return n.Errorf(syntax.CodeIdentifier, "a record of this format is one value, $1; reach into it as in $1:name")
}

func (s *selection) metadata(n *syntax.Node) (*expr.Input, error) {
	name := types.Fold(n.Name)
	switch {
	case !strings.HasPrefix(name, "METADATA$"):
		return nil, n.Errorf(syntax.CodeIdentifier, "a file has no column %s; its fields are $1, $2 and so on, or paths such as $1:name", types.Quote(n.Name))
	case metadataTypes[name] == 0:
		return nil, n.Errorf(syntax.CodeIdentifier, "there is no column %s%s", name, syntax.Nearest(name, slices.Sorted(maps.Keys(metadataTypes))))
	case s.plan.streaming && name != StartScanTime:
		return nil, n.Errorf(syntax.CodeIdentifier, "the rows of a channel have no %s", name)
	}
	in, isNew := s.input(n, types.Of(metadataTypes[name]))
	if isNew {
		s.plan.fills = append(s.plan.fills, fill{column: in.Index, metadata: name})
	}
	return in, nil
}

// input returns the further column that holds a node.
func (s *selection) input(n *syntax.Node, t types.Type) (in *expr.Input, isNew bool) {
	if known := s.inputs[n.String()]; known != nil {
		return known, false
	}
	in = &expr.Input{Index: len(s.plan.parsed), Type: t}
	s.inputs[n.String()] = in
	s.plan.parsed = append(s.plan.parsed, types.Column{Name: s.target, Type: t})
	return in, true
}
