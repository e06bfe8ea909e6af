package statement

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/table"
)

// The values of catalog.Key's Kind.
const (
	primaryKey = "PRIMARY KEY"
	uniqueKey  = "UNIQUE"
	foreignKey = "FOREIGN KEY"
)

// declarations are the columns and keys that a CREATE or ALTER TABLE gives.
type declarations struct {
	columns  []table.Column
	comments []string // of each column
	keys     []declaredKey
}

type declaredKey struct {
	catalog.Key
	columns []string
}

func (d *declarations) add(c table.Column, comment string) {
	d.columns, d.comments = append(d.columns, c), append(d.comments, comment)
}

// record adds the comments and keys to a definition that ends with the columns.
func (d *declarations) record(into *catalog.TableDefinition) error {
	for i, comment := range d.comments {
		into.Columns[len(into.Columns)-len(d.comments)+i].Comment = comment
	}
	for _, key := range d.keys {
		picked, err := types.Pick(into.Columns, key.columns)
		if err != nil {
			return syntax.Place{}.Errorf(syntax.CodeIdentifier, "in %s, %w", key.Kind, err)
		}
		for _, other := range into.Keys {
			if key.Kind == primaryKey && other.Kind == primaryKey {
				return syntax.Place{}.Errorf(syntax.CodeExists, "the table already has a primary key")
			} else if key.Name != "" && sameName(key.Name, other.Name) {
				return syntax.Place{}.Errorf(syntax.CodeExists, "the table already has a constraint %s", types.Quote(key.Name))
			}
		}
		for _, i := range picked {
			key.Columns = append(key.Columns, into.Columns[i].ID)
			if key.Kind == primaryKey {
				into.Columns[i].NotNull = true
			}
		}
		into.Keys = append(into.Keys, key.Key)
	}
	return nil
}

// requirePrimaryKey makes the columns of a primary key NOT NULL, as Snowflake does.
func (d *declarations) requirePrimaryKey() {
	if k := slices.IndexFunc(d.keys, func(k declaredKey) bool { return k.Kind == primaryKey }); k >= 0 {
		for i, c := range d.columns {
			d.columns[i].NotNull = c.NotNull || slices.ContainsFunc(d.keys[k].columns, func(name string) bool { return sameName(name, c.Name) })
		}
	}
}

func startsKey(p *syntax.Parser) bool {
	return slices.ContainsFunc([]string{"CONSTRAINT", primaryKey, uniqueKey, foreignKey, "CHECK ("}, p.Is)
}

// parseDeclaration consumes a column, or a key that stands apart from its columns.
func (s *Session) parseDeclaration(p *syntax.Parser, d *declarations) {
	if startsKey(p) {
		s.parseKey(p, d, nil)
		return
	}
	c, comment := table.Column{Name: p.Identifier()}, ""
	if p.Is("AS") {
		p.Unsupported("a computed column")
	}
	if slices.ContainsFunc([]string{"GEOGRAPHY", "GEOMETRY", "VECTOR", "MAP", "FILE", "DECFLOAT", "UUID"}, p.Is) {
		p.Unsupported("the type " + p.Peek().Text)
	}
	c.Type = format.Type(s.parseColumnType(p))
	for {
		switch {
		case p.Accept("NOT NULL"):
			c.NotNull = true
		case p.Accept("NULL"), s.parseGovernance(p):
		case p.Is("EXACT"):
			c.Exact = true
			p.Fail(s.noteExtension(p.Next().Place, "EXACT"))
		case p.Accept("COMMENT"):
			comment = text(p)
		case p.Accept("DEFAULT"):
			c.Default = parseColumnDefault(p)
		case p.AcceptOne("AUTOINCREMENT", "IDENTITY") != "":
			c.AutoIncrement = s.parseAutoIncrement(p)
		case startsKey(p), p.Is("REFERENCES"):
			s.parseKey(p, d, []string{c.Name})
		case p.Is("COLLATE"):
			p.Unsupported("a collation")
		case p.Is("AS"):
			p.Unsupported("a computed column")
		default:
			d.add(c, comment)
			return
		}
	}
}

func parseColumnDefault(p *syntax.Parser) string {
	mark := p.Mark()
	for _, c := range columnsUsedBy(p.Expression()) {
		if c.Name == "NEXTVAL" {
			p.Fail(c.Unsupported("a sequence's NEXTVAL"))
		}
		p.Fail(c.Unsupported("a default that refers to a column"))
	}
	return p.Since(mark)
}

func (s *Session) parseAutoIncrement(p *syntax.Parser) table.AutoIncrement {
	at, a := p.Peek().Place, table.AutoIncrement{Start: 1, Step: 1}
	number := func(after string) int64 {
		p.AcceptOne(after, "=")
		at, v := p.Peek().Place, parseValue(p)
		n, err := strconv.ParseInt(v.text, 10, 64)
		if err != nil {
			p.Fail(at.Errorf(syntax.CodeOptionValue, "AUTOINCREMENT takes whole numbers of 64 bits, not %s", types.Quote(v.text)))
		}
		return n
	}
	if p.Accept("(") {
		a.Start = number("=")
		p.Expect(",")
		a.Step = number("=")
		p.Expect(")")
	}
	for {
		switch p.AcceptOne("START", "INCREMENT", "ORDER", "NOORDER") {
		case "START":
			a.Start = number("WITH")
		case "INCREMENT":
			a.Step = number("BY")
		case "ORDER":
			s.notice("AUTOINCREMENT values are unique here, but ORDER does not make them rise in the order of the rows")
		case "":
			if a.Step == 0 {
				p.Fail(at.Errorf(syntax.CodeOptionValue, "the step of AUTOINCREMENT is zero"))
			}
			return a
		}
	}
}

// parseKey consumes a constraint. Unless it is part of a column, it lists its own.
func (s *Session) parseKey(p *syntax.Parser, d *declarations, columns []string) {
	key := declaredKey{columns: columns}
	if p.Accept("CONSTRAINT") {
		key.Name = p.Identifier()
	}
	if p.Is("CHECK") {
		p.Unsupported("a CHECK constraint")
	}
	if key.Kind = foreignKey; columns == nil || !p.Is("REFERENCES") {
		key.Kind = p.Expect(primaryKey, uniqueKey, foreignKey)
	}
	if columns == nil {
		key.columns = parseColumnNames(p)
	}
	if key.Kind == foreignKey {
		p.Expect("REFERENCES")
		if key.References = s.name(p).Full(); p.Is("(") {
			key.References += fmt.Sprintf("(%s)", strings.Join(parseColumnNames(p), ", "))
		}
	}
	for s.parseKeyProperty(p) {
	}
	if d.keys = append(d.keys, key); len(d.keys) > types.MaxColumns {
		p.Fail(p.Peek().Errorf(syntax.CodeSyntax, "there are over %d constraints", types.MaxColumns))
	}
}

// parseKeyProperty consumes one, if it is next. They concern enforcement and
// query plans, and a key has no part in either.
func (s *Session) parseKeyProperty(p *syntax.Parser) bool {
	if p.AcceptOne("NOT ENFORCED", "NOT DEFERRABLE", "DISABLE", "NOVALIDATE", "NORELY") != "" {
		return true
	}
	property := cmp.Or(p.AcceptOne("ON UPDATE", "ON DELETE"), p.AcceptOne("ENFORCED", "DEFERRABLE", "INITIALLY DEFERRED",
		"INITIALLY IMMEDIATE", "ENABLE", "VALIDATE", "RELY", "MATCH FULL", "MATCH SIMPLE", "MATCH PARTIAL"))
	if strings.HasPrefix(property, "ON ") {
		p.Expect("CASCADE", "SET NULL", "SET DEFAULT", "RESTRICT", "NO ACTION")
	}
	if property != "" {
		s.notice("%s does nothing, since keys are recorded and not enforced", property)
	}
	return property != ""
}

// parseColumnNames consumes names in parentheses.
func parseColumnNames(p *syntax.Parser) (names []string) {
	p.Expect("(")
	p.List(func() { names = append(names, p.Identifier()) })
	p.Expect(")")
	return names
}
