// Package json parses JSON values that follow one another, on lines of their
// own or not, or that are the elements of an array.
package json

import (
	"bytes"
	"errors"
	"sync"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// Options are those of format.JSON.
type Options struct {
	Text            text.Options
	Scan            jsonscan.Options
	StripOuterArray bool
	RecordsKey      string
	OnlyRecordsKey  bool // another key beside that is a fault, since nobody chose to drop it
	SingleLine      bool
	TrimSpace       bool
	NullIf          text.NullIf
}

// The places between records.
const (
	lineStart    text.State = iota // at the top level, with no value yet on this line
	midLine                        // at the top level, after a value
	firstElement                   // after the outer array's bracket
	nextElement                    // after a comma in the outer array
	afterRecords                   // in the outer object, after the array under RecordsKey
)

// format is what the files of one load share.
type format struct {
	Options
	plan    *parse.Plan
	byName  bool
	names   text.Names
	paths   jsonscan.Paths
	pathOf  []int     // by field: its number among the paths, if fields are found so
	parsers sync.Pool // of *parser

	nullNumbers convert.NumberSet // the numbers in NullIf
}

// New returns a parser of JSON files.
func New(o Options, plan *parse.Plan) (parse.Parser, error) {
	if o.RecordsKey != "" && o.StripOuterArray {
		return nil, errors.New("the option RecordsKey cannot go with StripOuterArray")
	}
	f := &format{Options: o, plan: plan, names: text.NewNames(plan), nullNumbers: convert.NumbersIn(o.NullIf)}
	for _, field := range plan.Fields {
		if field.Path != nil {
			f.pathOf = append(f.pathOf, f.paths.Add(field.Path))
		}
	}
	if f.pathOf == nil {
		var err error
		if f.byName, err = plan.MatchesRecordsByName("JSON"); err != nil {
			return nil, err
		}
	}
	o.Text.Name, o.Text.LineEnd = "JSON", '\n'
	o.Text.HasLines = true
	return text.NewParser(o.Text, plan, func(source parse.Source) text.Grammar {
		g := &grammar{format: f, source: source}
		for field, fallback := range source.Fallbacks {
			if f.byName && fallback != parse.NoFallback {
				g.optional = append(g.optional, field)
			}
		}
		return g
	})
}

// grammar is the syntax of one file.
type grammar struct {
	*format
	source   parse.Source
	optional []int // the fields that have a fallback
	// Records tend to begin alike, which is how Cut finds one.
	inArray bool
	opening []byte // the first record up to its first key, with its indent in an array
	indent  int
}

func (g *grammar) Preamble(data []byte, final bool) (consumed int, done bool, err *types.Error) {
	start := skipSpace(data, 0)
	if start == len(data) {
		return start, final, nil
	}
	rest := data[start:]
	g.inArray = g.StripOuterArray && rest[0] == '['
	if g.RecordsKey != "" {
		rest, g.inArray = g.recordsIn(rest)
	}
	if g.inArray {
		rest = rest[1:]
		g.indent = skipSpace(rest, 0)
	}
	end := min(g.indent+1, len(rest))
	if key := skipSpace(rest, end); key < len(rest) && rest[end-1] == '{' {
		const longestKey = 64
		name := rest[key+1 : min(len(rest), key+longestKey)]
		end = key + 1 + bytes.IndexByte(name, '"') + 1
	}
	g.opening = bytes.Clone(rest[:end])
	return start, true, nil
}

func (*grammar) Warnings() []string { return nil }

func (g *grammar) Cut(data []byte) (cut int, next text.State) {
	if g.indent >= len(g.opening) {
		return 0, 0
	}
	first := g.opening[g.indent]
	switch nested := first == '{' || first == '['; {
	case g.inArray && !nested:
		return bytes.LastIndexByte(data, ',') + 1, nextElement
	case g.inArray:
		return g.lastOpening(data, ","), nextElement
	case bytes.IndexByte(data, '\n') < 0:
		return g.lastOpening(data, ",}]"), midLine
	case nested:
		return bytes.LastIndex(data, []byte{'\n', first}) + 1, lineStart
	default:
		return bytes.LastIndexByte(data, '\n') + 1, lineStart
	}
}

// lastOpening finds the last record that begins like the first, after one of
// the given bytes.
func (g *grammar) lastOpening(data []byte, after string) int {
	for {
		i := bytes.LastIndex(data, g.opening)
		if i <= 0 {
			return 0
		}
		data = bytes.TrimRight(data[:i], " \t\r\n")
		if len(data) > 0 && bytes.ContainsAny(data[len(data)-1:], after) {
			return i + g.indent
		}
	}
}

func (*grammar) End(state text.State) *types.Error {
	if state == firstElement || state == nextElement {
		return types.Errorf(types.CodeJSON, "bad JSON: the outer array is never closed")
	}
	if state == afterRecords {
		return types.Errorf(types.CodeJSON, "bad JSON: the outer object is never closed")
	}
	return nil
}

func (g *grammar) Parse(in text.Input, rows *text.Rows) (consumed int, next text.State) {
	p, ok := g.parsers.Get().(*parser)
	if !ok {
		p = newParser(g.format)
	}
	if !in.IsHuge() {
		defer g.parsers.Put(p)
	}
	p.appended, p.optional = g.source.Appended, g.optional
	return p.parse(in, rows)
}

func skipSpace(data []byte, i int) int {
	for i < len(data) && jsonscan.IsSpace(data[i]) {
		i++
	}
	return i
}
