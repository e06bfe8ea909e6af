package load

import (
	"bytes"
	"iter"

	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/simd"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// Rekeying brings lines that were written for a table's earlier columns up to
// date with a plan. It is rare, so it rewrites the text and costs the parser nothing.
type Rekeying struct {
	plan *Plan
	keys map[string]string // the present name by the former; "" for a column that was dropped
}

// RekeyFrom returns nil if no key needs to change. The lines were written for the
// columns certain, which may be nil. Before that the table had the columns earlier,
// but the lines may be newer, so those count only for names that would else have no column.
func (p *Plan) RekeyFrom(earlier, certain []types.Column) *Rekeying {
	if p.match == parse.ByPosition { // the keys are not the names of columns
		return nil
	}
	present := make(map[int]string, len(p.columns))
	for _, c := range p.columns {
		present[c.FirstID()] = c.Name
	}
	r := &Rekeying{plan: p, keys: map[string]string{}}
	for _, c := range earlier {
		if name, kept := present[c.FirstID()]; kept {
			r.keys[p.keyOf(c.Name)] = name
		}
	}
	for _, c := range p.columns {
		delete(r.keys, p.keyOf(c.Name))
	}
	if sharesColumn(certain, present) {
		for _, c := range certain {
			key := p.keyOf(c.Name)
			r.keys[key] = present[c.FirstID()]
			if p.keyOf(present[c.FirstID()]) == key {
				delete(r.keys, key)
			}
		}
	}
	if len(r.keys) == 0 {
		return nil
	}
	return r
}

// Rekey returns a Rekeying that gives each key of the map its value.
func (p *Plan) Rekey(renames map[string]string) *Rekeying {
	r := &Rekeying{plan: p, keys: make(map[string]string, len(renames))}
	for former, present := range renames {
		r.keys[p.keyOf(former)] = present
	}
	return r
}

// sharesColumn is false once a table is replaced. Its columns are then all new, and none was dropped.
func sharesColumn(columns []types.Column, present map[int]string) bool {
	for _, c := range columns {
		if present[c.FirstID()] != "" {
			return true
		}
	}
	return false
}

// Apply renames the fields of typed rows, or writes an append's text anew at the end of its log.
func (r *Rekeying) Apply(log *Log, a *Append) {
	if a.Typed != nil {
		a.Typed.Rename(r.presentName)
		return
	}
	var text []byte
	for piece := range log.pieces(a.Start, a.End) {
		text = append(text, piece...)
	}
	start := log.Size()
	for line := range r.Lines(text) {
		log.Write(line)
	}
	a.Start, a.End = start, log.Size()
}

// Lines yields each line of a text with its present keys. A line lasts until the next.
func (r *Rekeying) Lines(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		scanner := &jsonscan.Scanner{Kernels: simd.Best()}
		var rekeyed []byte
		for line := range bytes.Lines(text) {
			rekeyed = r.appendLine(rekeyed[:0], line, scanner)
			if !yield(rekeyed) {
				return
			}
		}
	}
}

// presentName returns "" for the name of a column that was dropped.
func (r *Rekeying) presentName(name string) string {
	if present, changed := r.keys[r.plan.keyOf(name)]; changed {
		return present
	}
	return name
}

// appendLine copies as it is whatever is not a valid object, for the parser to judge.
func (r *Rekeying) appendLine(dst, line []byte, scanner *jsonscan.Scanner) []byte {
	scanner.Reset(line)
	copied := 0
	for {
		start := len(line) - len(bytes.TrimLeft(line[copied:], " \t\r,"))
		if start == len(line) || line[start] != '{' {
			break
		}
		end, _, members := scanner.Object(start)
		if end < 0 || len(members) > jsonscan.MaxMembers {
			break
		}
		dst = append(dst, line[copied:start]...)
		dst = r.appendObject(dst, line, members)
		copied = end
	}
	return append(dst, line[copied:]...)
}

func (r *Rekeying) appendObject(dst, line []byte, members []jsonscan.Member) []byte {
	dst = append(dst, '{')
	for _, m := range members {
		written := line[m.KeyStart:m.KeyEnd]
		switch name, changed := r.keys[r.plan.keyOf(string(jsonscan.AppendUnquoted(nil, written)))]; {
		case !changed:
			dst = append(dst, written...)
		case name != "":
			dst = spell.Quoted(dst, name)
		default:
			continue
		}
		dst = append(dst, ':')
		dst = append(dst, line[m.Start:m.End]...)
		dst = append(dst, ',')
	}
	return spell.Close(dst, '}')
}
