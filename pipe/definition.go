package pipe

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// settings are what the user gave, with the defaults filled in.
type settings struct {
	Copy    Copy
	Options Options
}

func newSettings(c Copy, options []Options) (settings, error) {
	o, err := lake.AtMostOne(options)
	if err != nil {
		return settings{}, err
	}
	if c.isStreaming() {
		return streamingSettings(c, o)
	}
	c.OnError = c.OnError.normalize(SkipFile)
	c.From = strings.TrimPrefix(c.From, "@")
	if c.Format != nil {
		c.Format = formatValue(c.Format)
	}
	s := settings{Copy: c, Options: o.withDefaults()}
	if err := s.check(); err != nil {
		return settings{}, err
	}
	return s, nil
}

// normalize returns the mode in upper case, or the default if it is empty.
func (o OnError) normalize(byDefault OnError) OnError {
	if o == "" {
		return byDefault
	}
	return OnError(strings.ToUpper(string(o)))
}

func (o Options) withDefaults() Options {
	if o.Events != "" || o.Poll != 0 {
		o.AutoIngest = true
	}
	if o.Settle == 0 {
		o.Settle = defaultSettle
	}
	if o.LoadRetention == 0 {
		o.LoadRetention = defaultRetention
	}
	return o
}

func (s settings) check() error {
	if refused := s.Copy.bulkOnlyOptions(); len(refused) > 0 {
		return fmt.Errorf("a pipe cannot have %s", strings.Join(refused, ", "))
	}
	if err := s.Options.check(); err != nil {
		return err
	}
	if s.Options.ReplaceRows && s.Copy.DedupByContent {
		return errors.New("the options ReplaceRows and DedupByContent exclude each other, since a correction of one file would delete the only rows of its duplicates")
	}
	return s.checkUTF8()
}

// bulkOnlyOptions names, in order, the options that are set and that a pipe cannot have.
func (c Copy) bulkOnlyOptions() []string {
	isSet := map[string]bool{
		"Access (give it to CreateStage)":   c.Access != stage.Access{},
		"DeleteArgs":                        len(c.DeleteArgs) > 0,
		"DeleteWhere":                       c.DeleteWhere != "",
		"Files (use InsertFiles)":           len(c.Files) > 0,
		"Force (use Retry or EveryVersion)": c.Force,
		"OnError " + string(Abort):          c.OnError == Abort,
		"Progress":                          c.Progress != nil,
		"Purge":                             c.Purge,
		"ReturnFailedOnly":                  c.ReturnFailedOnly,
		"SizeLimit":                         c.SizeLimit != 0,
		"the user stage":                    strings.TrimLeft(c.From, "@") == "~",
	}
	maps.DeleteFunc(isSet, func(_ string, set bool) bool { return !set })
	return slices.Sorted(maps.Keys(isSet))
}

func (o Options) check() error {
	hasNegativeRetention := o.LoadRetention < 0 && o.LoadRetention != loadmeta.Forever
	switch {
	case o.Events != "" && o.Poll != 0:
		return errors.New("the options Events and Poll exclude each other; Reconcile lists beside events")
	case o.Poll != 0 && o.Reconcile != 0:
		return errors.New("the options Poll and Reconcile exclude each other, since polling has no events to lose")
	case o.EveryVersion && o.ReplaceRows:
		return errors.New("the options EveryVersion and ReplaceRows exclude each other, since one keeps the old rows and the other deletes them")
	case o.Poll < 0 || o.Reconcile < 0 || o.Settle < 0 || hasNegativeRetention:
		return errors.New("one of the options Poll, Reconcile, Settle and LoadRetention is below zero")
	default:
		return nil
	}
}

// checkUTF8 refuses text that is not UTF-8, which storing as JSON would change.
func (s settings) checkUTF8() error {
	for name, value := range s.fields() {
		for _, text := range stringsIn(value) {
			if !utf8.ValidString(text) {
				return fmt.Errorf("the option %s is not valid UTF-8", name)
			}
		}
	}
	return nil
}

func stringsIn(value any) []string {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []string:
		return value
	default:
		return nil
	}
}

// formatValue returns the format that a pointer leads to, or the default for nil.
func formatValue(f format.Format) format.Format {
	value := reflect.Indirect(reflect.ValueOf(f))
	if !value.IsValid() {
		return format.CSV{}
	}
	return value.Interface().(format.Format)
}

// fields lists every option that is set, by the name that the user knows. It walks
// the structs, so that a new option cannot be left out of a comparison.
func (s settings) fields() map[string]any {
	fields := map[string]any{}
	add := func(prefix string, options any) {
		for field, value := range reflect.ValueOf(options).Fields() {
			if !isUnset(value) {
				fields[prefix+field.Name] = value.Interface()
			}
		}
	}
	f := formatValue(s.Copy.Format)
	add("", s.Copy)
	add("", s.Options)
	add("Format.", f)
	fields["Format"] = reflect.TypeOf(f).Name()
	return fields
}

func isUnset(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Slice, reflect.Map:
		return value.Len() == 0
	default:
		return value.IsZero()
	}
}

// difference names the first option in which wanted departs from s, or is empty.
func (s settings) difference(wanted settings) string {
	have, want := s.fields(), wanted.fields()
	names := slices.Collect(maps.Keys(have))
	names = slices.AppendSeq(names, maps.Keys(want))
	slices.Sort(names)
	for _, name := range names {
		a, b := describeOption(have[name]), describeOption(want[name])
		if !sameOption(name, a, b) {
			return fmt.Sprintf("its %s is %s, not %s", name, a, b)
		}
	}
	return ""
}

func describeOption(value any) string {
	switch value.(type) {
	case nil:
		return "unset"
	case string, []string:
		return fmt.Sprintf("%q", value)
	default:
		return fmt.Sprint(value)
	}
}

// sameOption compares two values of an option. Case does not matter in the name of
// a table or a stage, and does in a URL.
func sameOption(option, a, b string) bool {
	isStageName := option == "From" && !strings.Contains(a, "://")
	if option == "Into" || isStageName {
		return types.Fold(a) == types.Fold(b)
	}
	return a == b
}
