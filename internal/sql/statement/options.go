package statement

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// option is NAME = value.
type option struct {
	syntax.Place
	name string
	value
	source string // the value as it was written, which parseValue reads again
}

// value is a word, a dotted name, a string or a number; or, in parentheses, a
// list of those or more options.
type value struct {
	text     string // a word is in upper case, and the quoted parts of a dotted name keep their quotes
	quoted   string // the value with its double quotes, if it has them
	isString bool
	isList   bool
	items    []value
	inner    *options
}

// asName returns the value of an option that names an object. Double quotes make
// a string for any other option, but here they keep a name's case and its dots.
func (v value) asName() string { return cmp.Or(v.quoted, v.text) }

// options are the ones of a statement. Each accessor takes an option, and keeps
// the first error. done must be called, and refuses any that was not taken.
type options struct {
	list  []option
	asked []string
	err   error
}

// parseOptions consumes options for as long as there are any, with or without
// commas between them.
func parseOptions(p *syntax.Parser) *options {
	o := &options{}
	for p.Peek().Kind == syntax.Word && p.PeekAt(1).Is("=") || p.Peek().Kind == syntax.Quoted && p.PeekAt(1).Is("=") {
		next := option{Place: p.Peek().Place, name: p.Next().Text}
		p.Next()
		mark := p.Mark()
		next.value, next.source = parseValue(p), p.Since(mark)
		if slices.ContainsFunc(o.list, func(earlier option) bool { return earlier.name == next.name }) {
			p.Fail(next.Errorf(syntax.CodeOption, "the option %s is given twice", next.name))
		}
		const most = types.MaxColumns
		if o.list = append(o.list, next); len(o.list) > most {
			p.Fail(next.Errorf(syntax.CodeOption, "there are over %d options", most))
		}
		if p.Is(",") && p.PeekAt(2).Is("=") {
			p.Next()
		}
	}
	return o
}

func parseValue(p *syntax.Parser) (v value) {
	if n := p.Parameter(); n != nil {
		return value{text: string(column.AppendAsText(nil, n.Type, n.Value, nil)), isString: n.Type.Kind == types.Varchar}
	}
	switch t := p.Peek(); {
	case p.Accept("("):
		p.Nested(func() {
			if v.inner = parseOptions(p); len(v.inner.list) == 0 && !p.Is(")") {
				p.List(func() { v.items = append(v.items, parseValue(p)) })
			}
		})
		v.isList = p.Expect(")") != ""
	case t.Kind == syntax.String, t.Kind == syntax.Location:
		v.text, v.isString = p.Next().Text, true
	case t.Kind == syntax.Numeral, t.Is("-") && p.PeekAt(1).Kind == syntax.Numeral:
		v.text = p.AcceptOne("-") + p.Next().Text
	case t.Kind == syntax.Word && !p.PeekAt(1).Is("."):
		v.text = p.Next().Text
	case t.Kind == syntax.Quoted && !p.PeekAt(1).Is("."):
		// Scripts write both "\\N" and "\N", and mean the same.
		v.text, v.quoted, v.isString = strings.ReplaceAll(t.Text, `\\`, `\`), p.Next().Raw, true
	case t.Kind == syntax.Word, t.Kind == syntax.Quoted:
		mark := p.Mark()
		p.Name()
		v.text = withoutSpace(p.Since(mark))
	default:
		p.Expected("a value")
	}
	return v
}

// take returns an option, or nil if it is not given.
func (o *options) take(name string) *option {
	o.asked = append(o.asked, name)
	if i := slices.IndexFunc(o.list, func(given option) bool { return given.name == name }); i >= 0 {
		return &o.list[i]
	}
	return nil
}

// refuse keeps the error that an option does not have the value wanted.
func (o *options) refuse(given *option, wanted string) {
	o.err = cmp.Or(o.err, given.Errorf(syntax.CodeOptionValue, "%s is %s, and must be %s", given.name, types.Quote(given.source), wanted))
}

func (o *options) text(name, otherwise string) string {
	given := o.take(name)
	if given == nil {
		return otherwise
	}
	if given.isList {
		o.refuse(given, "a string or a name")
	}
	return given.text
}

// objectName is text for an option that names an object. It is empty if the option is not given.
func (o *options) objectName(name string) string {
	given := o.take(name)
	if given == nil {
		return ""
	}
	if given.isList {
		o.refuse(given, "a string or a name")
	}
	return given.asName()
}

// choice returns one of the words, in any case, with or without quotes. The first is the default.
func (o *options) choice(name string, words ...string) string {
	word := strings.ToUpper(o.text(name, words[0]))
	if !slices.Contains(words, word) {
		o.refuse(o.take(name), "one of "+strings.Join(slices.DeleteFunc(slices.Clone(words), func(w string) bool { return w == "" }), ", "))
		return words[0]
	}
	return word
}

func (o *options) boolean(name string, otherwise bool) bool {
	if otherwise {
		return o.choice(name, "TRUE", "FALSE") == "TRUE"
	}
	return o.choice(name, "FALSE", "TRUE") == "TRUE"
}

// count returns a whole number that is not below zero.
func (o *options) count(name string, otherwise int64) int64 {
	n, err := strconv.ParseInt(o.text(name, strconv.FormatInt(otherwise, 10)), 10, 64)
	if given := o.take(name); given != nil && (err != nil || n < 0) {
		o.refuse(given, "a whole number that is not below zero")
	}
	return n
}

// texts returns a list of strings, or one.
func (o *options) texts(name string, otherwise ...string) []string {
	given := o.take(name)
	switch {
	case given == nil:
		return otherwise
	case !given.isList:
		return []string{given.text}
	}
	texts := []string{}
	for _, item := range given.items {
		texts = append(texts, item.text)
	}
	if len(given.inner.list) > 0 || slices.ContainsFunc(given.items, func(item value) bool { return item.isList }) {
		o.refuse(given, "a list of strings")
	}
	return texts
}

// done returns the first error, or refuses an option that nothing has taken.
func (o *options) done() error {
	for _, given := range o.list {
		if !slices.Contains(o.asked, given.name) {
			hint := syntax.Nearest(given.name, o.asked)
			if _, ofFormat := formatOptionNamed(given.name); (ofFormat || given.name == "TYPE") && slices.Contains(o.asked, "FILE_FORMAT") {
				hint = "; it goes within FILE_FORMAT = (...)"
			}
			return cmp.Or(o.err, given.Errorf(syntax.CodeOption, "there is no option %s here%s", given.name, hint))
		}
	}
	return o.err
}

// meaningless takes options that have no meaning here, with a notice for each that is given.
func (s *Session) meaningless(o *options, names ...string) {
	for _, name := range names {
		if o.take(name) != nil {
			s.notice("%s has no meaning here, and does nothing", name)
		}
	}
}
