package statement

import (
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/table"
)

// tableChange is what an ALTER TABLE does. It may be called again after a conflict.
type tableChange func(ctx context.Context, d *catalog.TableDefinition) error

func (s *Session) parseAlterTable(p *syntax.Parser, name catalog.Name) statement {
	var change tableChange
	at := p.Peek().Place
	switch refusePolicy(p, "ADD ", "DROP ", "SET ", "UNSET "); {
	case p.Accept("RENAME TO"):
		return renameDefinition[catalog.TableDefinition](s, name, s.name(p))
	case p.Accept("ADD"):
		return s.parseAddToTable(p, name)
	case p.AcceptOne("SUSPEND RECLUSTER", "RESUME RECLUSTER", "RECLUSTER") != "":
		return s.skipMeaningless(p, "RECLUSTER")
	case p.Is("SET TAG"), p.Is("UNSET TAG"):
		return s.skipMeaningless(p, "TAG")
	case p.Is("SWAP WITH"), p.Is("RENAME CONSTRAINT"), p.Is("ALTER CONSTRAINT"), p.Is("MODIFY CONSTRAINT"):
		p.Fail(at.Unsupported("ALTER TABLE ... " + p.Next().Text + " " + p.Next().Text))
	case p.Accept("RENAME"):
		change = parseRenameColumn(p)
	case p.Accept("CLUSTER BY"):
		key := parseClusterKey(p)
		change = func(_ context.Context, d *catalog.TableDefinition) error { return setClusterKey(d, key) }
	case p.Accept("DROP"):
		change = parseDropFromTable(p)
	case p.AcceptOne("ALTER", "MODIFY") != "":
		change = parseAlterColumns(p)
	case p.Is("SET"), p.Is("UNSET"):
		set, unset := parseSetOrUnset(p)
		change = func(ctx context.Context, d *catalog.TableDefinition) error {
			if set == nil {
				return s.unsetTableOptions(d, unset)
			}
			return s.setTableOptions(ctx, d, set)
		}
	default:
		p.Expected("ADD, DROP, RENAME, ALTER, SET, UNSET or CLUSTER BY")
	}
	return func(ctx context.Context) (*Result, error) { return s.alterTable(ctx, name, change) }
}

func (s *Session) alterTable(ctx context.Context, name catalog.Name, edit tableChange) (*Result, error) {
	return s.editTable(ctx, name, func(d *catalog.TableDefinition, _ bool) error { return edit(ctx, d) })
}

func (s *Session) editTable(ctx context.Context, name catalog.Name, edit change.Edit) (*Result, error) {
	t, err := catalog.Find[catalog.TableDefinition](ctx, s.lake.Catalog, name)
	if err != nil {
		return nil, err
	}
	err = change.Alter(ctx, s.lake, t, func(d *catalog.TableDefinition, hasRows bool) error {
		if d.Properties == nil {
			d.Properties = catalog.Properties{}
		}
		return edit(d, hasRows)
	})
	if own, ok := errors.Unwrap(err).(*syntax.Error); ok { //nolint:errorlint // only the edit's own error has its place in this statement
		return nil, own
	}
	return succeeded(), err
}

func (s *Session) parseAddToTable(p *syntax.Parser, name catalog.Name) statement {
	var declared declarations
	var optional []int // the columns under IF NOT EXISTS
	p.Accept("COLUMN")
	isEnclosed := p.Accept("(")
	p.List(func() {
		if p.Accept("COLUMN"); p.Accept("IF NOT EXISTS") && !startsKey(p) {
			optional = append(optional, len(declared.columns))
		}
		s.parseDeclaration(p, &declared)
	})
	if isEnclosed {
		p.Expect(")")
	}
	declared.requirePrimaryKey()
	add := func(d *catalog.TableDefinition, hasRows bool) error {
		added := declarations{keys: declared.keys}
		for i, c := range declared.columns {
			if _, err := columnNamed(d, c.Name); err == nil && slices.Contains(optional, i) {
				continue
			}
			if err := wiring.Of[table.Table]().AddColumn(d, c, hasRows, s.now); err != nil {
				return err
			}
			added.add(c, declared.comments[i])
		}
		return added.record(d)
	}
	return func(ctx context.Context) (*Result, error) { return s.editTable(ctx, name, add) }
}

func columnNamed(d *catalog.TableDefinition, name string) (*types.Column, error) {
	var names []string
	for i, c := range d.Columns {
		if names = append(names, c.Name); sameName(c.Name, name) {
			return &d.Columns[i], nil
		}
	}
	return nil, syntax.Place{}.Errorf(syntax.CodeIdentifier, "there is no column %s%s", types.Quote(name), syntax.Nearest(name, names))
}

func parseRenameColumn(p *syntax.Parser) tableChange {
	p.Accept("COLUMN")
	from, _, to := p.Identifier(), p.Expect("TO"), p.Identifier()
	return func(_ context.Context, d *catalog.TableDefinition) error {
		if _, err := columnNamed(d, from); err != nil {
			return err
		}
		if err := d.RenameColumn(from, to); err != nil {
			return err
		}
		return setClusterKey(d, renamedInClusterKey(d.Properties[clusterProperty], from, to))
	}
}

// parseDropFromTable consumes what follows DROP.
func parseDropFromTable(p *syntax.Parser) tableChange {
	if p.Accept("CLUSTERING KEY") {
		return func(_ context.Context, d *catalog.TableDefinition) error {
			delete(d.Properties, clusterProperty)
			return nil
		}
	}
	if startsKey(p) {
		return parseDropKey(p)
	}
	p.Accept("COLUMN")
	var names []string
	ifExists := p.Accept("IF EXISTS")
	p.List(func() { names = append(names, p.Identifier()) })
	return func(_ context.Context, d *catalog.TableDefinition) error {
		for _, name := range names {
			_, err := columnNamed(d, name)
			if err == nil {
				err = d.DropColumn(name)
			} else if ifExists {
				continue
			}
			if err != nil {
				return err
			}
		}
		return setClusterKey(d, d.Properties[clusterProperty])
	}
}

func parseDropKey(p *syntax.Parser) tableChange {
	var name string
	var columns []string
	mark, sort := p.Mark(), p.Expect("CONSTRAINT", primaryKey, uniqueKey, foreignKey)
	if sort == "CONSTRAINT" {
		name = p.Identifier()
	} else if sort != primaryKey {
		columns = parseColumnNames(p)
	}
	written := p.Since(mark)
	return func(_ context.Context, d *catalog.TableDefinition) error {
		var ids []int
		for _, name := range columns {
			c, err := columnNamed(d, name)
			if err != nil {
				return err
			}
			ids = append(ids, c.ID)
		}
		i := slices.IndexFunc(d.Keys, func(k catalog.Key) bool {
			return name != "" && sameName(k.Name, name) || k.Kind == sort && (ids == nil || slices.Equal(k.Columns, ids))
		})
		if i < 0 {
			return syntax.Place{}.Errorf(syntax.CodeMissing, "the table has no %s", written)
		}
		d.Keys = slices.Delete(d.Keys, i, i+1)
		return nil
	}
}

// parseAlterColumns consumes what follows ALTER or MODIFY.
func parseAlterColumns(p *syntax.Parser) tableChange {
	var changes []tableChange
	isEnclosed := p.Accept("(")
	p.List(func() {
		p.Accept("COLUMN")
		changes = append(changes, changeColumn(p.Identifier(), parseColumnEdit(p)))
	})
	if isEnclosed {
		p.Expect(")")
	}
	return func(ctx context.Context, d *catalog.TableDefinition) error {
		for _, change := range changes {
			if err := change(ctx, d); err != nil {
				return err
			}
		}
		return nil
	}
}

func changeColumn(name string, edit func(*types.Column)) tableChange {
	return func(_ context.Context, d *catalog.TableDefinition) error {
		c, err := columnNamed(d, name)
		if err == nil {
			edit(c)
		}
		return err
	}
}

func parseColumnEdit(p *syntax.Parser) func(*types.Column) {
	at := p.Peek().Place
	switch {
	case p.AcceptOne("DROP NOT NULL", "NULL") != "":
		return func(c *types.Column) { c.NotNull = false }
	case p.Accept("DROP DEFAULT"):
		return func(c *types.Column) { c.Default, c.Identity = "", types.Identity{} }
	case p.Accept("UNSET COMMENT"):
		return func(c *types.Column) { c.Comment = "" }
	case p.Accept("COMMENT"):
		comment := text(p)
		return func(c *types.Column) { c.Comment = comment }
	}
	switch refused := p.AcceptOne("SET NOT NULL", "NOT NULL", "SET DEFAULT", "SET MASKING POLICY", "UNSET MASKING POLICY", "SET TAG", "UNSET TAG"); {
	case refused != "":
		p.Fail(at.Unsupported("ALTER COLUMN ... " + refused))
	case p.AcceptOne("SET DATA TYPE", "TYPE") != "", isTypeName(p.Peek()):
		p.Fail(at.Unsupported("changing a column's type"))
	default:
		p.Expected("DROP NOT NULL, DROP DEFAULT, COMMENT or UNSET COMMENT")
	}
	return nil
}

func isTypeName(t syntax.Token) bool {
	_, err := types.Parse(t.Text)
	return err == nil
}
