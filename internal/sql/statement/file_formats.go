package statement

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/define"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/pipe"
)

type storedFileFormat = catalog.Object[catalog.FormatDefinition]

// formatStatements are the statements on named file formats.
type formatStatements struct{ session *Session }

func (fs formatStatements) kind() kind {
	return kind{
		singular: "FILE FORMAT", plural: "FILE FORMATS", modifiers: append([]string{"OR ALTER"}, temporaryWords...),
		find: findDefinition[catalog.FormatDefinition](fs.session), drop: dropDefinition[catalog.FormatDefinition](fs.session),
		create: fs.parseCreate, alter: fs.parseAlter,
		show: fs.show, describe: fs.describe,
	}
}

// checkOptions takes the options of a named format.
func (fs formatStatements) checkOptions(o *options) error {
	o.text("COMMENT", "")
	f, err := formatOf(o)
	if err != nil {
		return err
	}
	return fs.session.remarkOnFormat(f)
}

func (fs formatStatements) parseCreate(p *syntax.Parser, c creation) statement {
	o := parseOptions(p)
	return func(ctx context.Context) (*Result, error) {
		if err := fs.checkOptions(o); err != nil {
			return nil, err
		}
		d := catalog.FormatDefinition{Properties: o.sources()}
		return fs.session.finish(ctx, c, making(ctx, fs.session, d), func(ctx context.Context) error {
			return define.Alter(ctx, fs.session.lake, c.name, func(storedFileFormat) (catalog.FormatDefinition, error) {
				return d, nil
			})
		})
	}
}

func (fs formatStatements) parseAlter(p *syntax.Parser, name catalog.Name) statement {
	if p.Expect("SET", "RENAME TO") == "RENAME TO" {
		return renameDefinition[catalog.FormatDefinition](fs.session, name, fs.session.name(p))
	}
	o := parseOptions(p)
	if len(o.list) == 0 {
		p.Expected("an option")
	}
	return func(ctx context.Context) (*Result, error) {
		return succeeded(), define.Alter(ctx, fs.session.lake, name, func(stored storedFileFormat) (catalog.FormatDefinition, error) {
			d := stored.Definition
			merged, err := overFormat(o, d.Properties)
			if err != nil {
				return d, err
			}
			d.Properties = merged.sources()
			return d, fs.checkOptions(merged)
		})
	}
}

// overFormat puts options over those of a named format, whose type stays.
func overFormat(o *options, properties catalog.Properties) (*options, error) {
	named := storedOptions(properties)
	if kind := named.text("TYPE", "CSV"); !strings.EqualFold(o.text("TYPE", kind), kind) {
		return nil, o.take("TYPE").Errorf(syntax.CodeOptionValue, "the file format's TYPE is %s, and cannot be changed", strings.ToUpper(kind))
	}
	return o.over(named), nil
}

// splitFormat reads the value of a FILE_FORMAT, which has a name, options, or both.
func splitFormat(given *option) (name string, o *options, err error) {
	switch {
	case !given.isList:
		return given.asName(), &options{}, nil
	case len(given.items) == 1 && !given.items[0].isList:
		return given.items[0].asName(), &options{}, nil
	}
	outer := &options{list: []option{*given}}
	o = outer.group(given.name)
	name = o.objectName("FORMAT_NAME")
	if o.has("FORMAT_NAME") && name == "" {
		o.refuse(o.take("FORMAT_NAME"), "a name")
	}
	o.list = slices.DeleteFunc(slices.Clone(o.list), func(inner option) bool { return inner.name == "FORMAT_NAME" })
	for i := 0; i < len(o.list) && given.Line == 0; i++ {
		o.list[i].Place = syntax.Place{}
	}
	return name, o, cmp.Or(outer.err, o.err)
}

// formatIn returns the format that a FILE_FORMAT gives.
func (s *Session) formatIn(ctx context.Context, given *option) (*fileFormat, error) {
	name, o, err := splitFormat(given)
	if err != nil {
		return nil, err
	}
	if name != "" || !given.isList {
		full, err := s.nameOf(name)
		if err != nil {
			return nil, err
		}
		stored, err := catalog.Find[catalog.FormatDefinition](ctx, s.lake.Catalog, full)
		if err != nil {
			return nil, err
		}
		delete(stored.Definition.Properties, "COMMENT")
		if o, err = overFormat(o, stored.Definition.Properties); err != nil {
			return nil, err
		}
	}
	f, err := formatOf(o)
	if err != nil {
		return nil, err
	}
	return f, s.remarkOnFormat(f)
}

// pinnedFormat checks a FILE_FORMAT, and spells it so that it means the same in any schema.
func (s *Session) pinnedFormat(ctx context.Context, given *option) (string, error) {
	if _, err := s.formatIn(ctx, given); err != nil {
		return "", err
	}
	name, o, err := splitFormat(given)
	if name == "" {
		return given.source, err
	}
	full, err := s.nameOf(name)
	source := "(FORMAT_NAME = " + quotedName(full)
	for _, inner := range o.list {
		source += " " + inner.name + " = " + inner.source
	}
	return source + ")", err
}

// takeStageDefaults checks the FILE_FORMAT and COPY_OPTIONS of a stage, or with
// the prefix STAGE_ those of a table, and stores them.
func (s *Session) takeStageDefaults(ctx context.Context, into catalog.Properties, o *options, prefix string) (err error) {
	if given := o.take(prefix + "COPY_OPTIONS"); given != nil {
		copyOptions := o.group(given.name)
		into[given.name], err = given.source, cmp.Or(o.err, s.takeCopyOptions(copyOptions, &pipe.Copy{}), copyOptions.done())
	}
	if given := o.take(prefix + "FILE_FORMAT"); given != nil && err == nil {
		into[given.name], err = s.pinnedFormat(ctx, given)
	}
	return err
}

// chooseFormat returns the statement's format, which may be nil, or else that
// of the first level that has one. Formats do not merge.
func (s *Session) chooseFormat(ctx context.Context, given *option, levels ...stageDefaults) (*fileFormat, error) {
	for _, level := range append([]stageDefaults{{format: given}}, levels...) {
		if level.format != nil {
			return s.formatIn(ctx, level.format)
		}
	}
	return formatOf(&options{})
}

// formatAt returns the format of that name or, if it is empty, the stage's own.
// It refuses a stage that statements may not reach.
func (s *Session) formatAt(ctx context.Context, at location, name string) (format.Format, error) {
	defaults, err := s.defaultsAt(ctx, at)
	if err != nil {
		return nil, err
	}
	var given *option
	if name != "" {
		given = &option{value: value{text: name}}
	}
	f, err := s.chooseFormat(ctx, given, defaults)
	if err != nil {
		return nil, err
	}
	return f.format, nil
}

func storedFormat(d catalog.FormatDefinition) (f *fileFormat, comment string, err error) {
	o := storedOptions(d.Properties)
	comment = o.text("COMMENT", "")
	f, err = formatOf(o)
	return f, comment, err
}

func (fs formatStatements) show(ctx context.Context, selected filter) (*Result, error) {
	all, err := catalog.List[catalog.FormatDefinition](ctx, fs.session.lake.Catalog)
	var rows [][]any
	for _, stored := range all {
		if !selected.takes(stored.Name) {
			continue
		}
		f, comment, err := storedFormat(stored.Definition)
		if err != nil {
			return nil, err
		}
		rows = append(rows, []any{stored.Created, stored.Name.Object, stored.Name.Database, stored.Name.Schema, f.kind, nil, comment, f.asJSON(), nil})
	}
	return listed("created_on TIMESTAMP_LTZ, name VARCHAR, database_name VARCHAR, schema_name VARCHAR, type VARCHAR, owner VARCHAR, "+
		"comment VARCHAR, format_options VARCHAR, owner_role_type VARCHAR", rows...), err
}

func (f *fileFormat) asJSON() string {
	members := map[string]any{"TYPE": f.kind}
	for _, o := range f.applicable() {
		switch o.kind {
		case "Boolean":
			members[o.name] = f.flag(o.name)
		case "Integer":
			members[o.name] = f.number(o.name)
		case "List":
			members[o.name] = f.nullIf()
		default:
			members[o.name] = orNull(f.shown(o))
		}
	}
	text, _ := json.Marshal(members) //nolint:errchkjson // strings, numbers and booleans
	return string(text)
}

const propertyColumns = "property VARCHAR, property_type VARCHAR, property_value VARCHAR, property_default VARCHAR"

// properties are the rows of propertyColumns.
func (f *fileFormat) properties() [][]any {
	escaped := func(text string) string {
		quoted := strconv.Quote(text)
		return quoted[1 : len(quoted)-1]
	}
	rows, unset := [][]any{{"TYPE", "String", f.kind, "CSV"}}, &fileFormat{options: &options{}}
	for _, o := range f.applicable() {
		rows = append(rows, []any{o.name, o.kind, escaped(f.shown(o)), escaped(unset.shown(o))})
	}
	return rows
}

func (fs formatStatements) describe(ctx context.Context, name catalog.Name) (*Result, error) {
	stored, err := catalog.Find[catalog.FormatDefinition](ctx, fs.session.lake.Catalog, name)
	if err != nil {
		return nil, err
	}
	f, _, err := storedFormat(stored.Definition)
	if err != nil {
		return nil, err
	}
	return listed(propertyColumns, f.properties()...), nil
}
