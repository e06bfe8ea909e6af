package statement

import (
	"maps"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/syntax"
)

func fileVerbs() map[string]verb {
	return map[string]verb{
		"COPY": (*Session).parseCopy, "PUT": (*Session).parsePut, "GET": (*Session).parseGet,
		"LIST": (*Session).parseList, "LS": (*Session).parseList, "REMOVE": (*Session).parseRemove, "RM": (*Session).parseRemove,
	}
}

func quotedName(name catalog.Name) string {
	return syntax.QuoteName(name.Database) + "." + syntax.QuoteName(name.Schema) + "." + syntax.QuoteName(name.Object)
}

// sources returns the options as they are stored.
func (o *options) sources() catalog.Properties {
	properties := catalog.Properties{}
	for _, given := range o.list {
		properties[given.name] = given.source
	}
	return properties
}

// storedOptions undoes sources. The options have no place, being in no statement.
func storedOptions(properties catalog.Properties) *options {
	o := &options{}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if source := properties[name]; source != "" {
			o.list = append(o.list, option{name: name, value: storedValue(source), source: source})
		}
	}
	return o
}

// has reports whether an option is given, without taking it.
func (o *options) has(name string) bool {
	return slices.ContainsFunc(o.list, func(given option) bool { return given.name == name })
}

// add refuses an option that is there already.
func (o *options) add(given option) error {
	if o.has(given.name) {
		return given.Errorf(syntax.CodeOption, "the option %s is given twice", given.name)
	}
	o.list = append(o.list, given)
	return nil
}

// over returns the options, with those of a lower precedence that they leave open.
func (o *options) over(lower *options) *options {
	merged := &options{list: slices.Clone(o.list), asked: slices.Clone(o.asked), err: o.err}
	for _, given := range lower.list {
		if !o.has(given.name) {
			merged.list = append(merged.list, given)
		}
	}
	return merged
}

// group takes an option whose value is more options.
func (o *options) group(name string) *options {
	given := o.take(name)
	if given == nil {
		return &options{}
	}
	if !given.isList || len(given.items) > 0 {
		if o.err == nil { // refuse would show the value, which may be a secret
			o.err = given.Errorf(syntax.CodeOptionValue, "%s must be options in parentheses, each NAME = value", name)
		}
		return &options{}
	}
	return &options{list: given.inner.list}
}
