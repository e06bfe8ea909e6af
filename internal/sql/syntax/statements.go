package syntax

import (
	"slices"
	"strings"
)

// Statement consumes a SELECT, an INSERT or a DELETE. If something else is next,
// it consumes nothing and returns nil.
func (p *Parser) Statement() Statement {
	switch {
	case p.isQuery():
		return p.Query()
	case p.Is("INSERT"):
		return p.insert()
	case p.Is("DELETE"):
		return p.delete()
	default:
		return nil
	}
}

func (p *Parser) insert() *Insert {
	p.refuse("INSERT OVERWRITE", "INSERT ALL", "INSERT FIRST")
	in := &Insert{Place: p.Next().Place}
	p.Expect("INTO")
	in.Table = p.Name()
	if !p.isAny("( SELECT", "( WITH", "( (") {
		in.Columns = p.ColumnList()
	}
	switch {
	case p.Is("VALUES"):
		in.Values = p.values().Rows
	case p.isQuery():
		in.Query = p.Query()
	default:
		p.Expected("VALUES or SELECT")
	}
	return in
}

func (p *Parser) delete() *Delete {
	p.Expect("DELETE")
	p.Expect("FROM")
	d := &Delete{Table: p.Name()}
	d.Alias = p.Alias()
	if p.Is("USING") {
		p.Unsupported("DELETE with USING")
	}
	d.Where = p.clause("WHERE")
	return d
}

func (p *Parser) isAny(phrases ...string) bool { return slices.ContainsFunc(phrases, p.Is) }

// refuse fails if one of the phrases is next, and names it as unsupported.
func (p *Parser) refuse(phrases ...string) {
	for _, phrase := range phrases {
		if p.Is(phrase) {
			p.Unsupported(strings.TrimSuffix(phrase, " ("))
		}
	}
}

// clause consumes a word and its expression if they are next, and otherwise returns nil.
func (p *Parser) clause(word string) *Node {
	if !p.Accept(word) {
		return nil
	}
	return p.Expression()
}
