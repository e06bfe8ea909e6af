package pipe

import (
	"cmp"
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
	c.OnError = OnError(strings.ToUpper(string(cmp.Or(c.OnError, SkipFile))))
	c.From = strings.TrimPrefix(c.From, "@")
	if c.Format != nil {
		c.Format = byValue(c.Format)
	}
	o.AutoIngest = o.AutoIngest || o.Events != "" || o.Poll != 0
	o.Settle, o.LoadRetention = cmp.Or(o.Settle, defaultSettle), cmp.Or(o.LoadRetention, defaultRetention)
	s := settings{Copy: c, Options: o}
	return s, s.check()
}

func (s settings) check() error {
	c, o := s.Copy, s.Options
	var refused []string
	for name, given := range map[string]bool{
		"Files (use InsertFiles)": len(c.Files) > 0, "OnError " + string(Abort): c.OnError == Abort, "SizeLimit": c.SizeLimit != 0,
		"Purge": c.Purge, "Force (use Retry or EveryVersion)": c.Force, "ReturnFailedOnly": c.ReturnFailedOnly, "Progress": c.Progress != nil,
		"DeleteWhere": c.DeleteWhere != "", "Access (give it to CreateStage)": c.Access != stage.Access{},
		"the user stage": strings.TrimLeft(c.From, "@") == "~",
	} {
		if given {
			refused = append(refused, name)
		}
	}
	switch slices.Sort(refused); {
	case len(refused) > 0:
		return fmt.Errorf("a pipe cannot have %s", strings.Join(refused, ", "))
	case o.Events != "" && o.Poll != 0:
		return errors.New("the options Events and Poll exclude each other; Reconcile lists beside events")
	case o.Poll != 0 && o.Reconcile != 0:
		return errors.New("the options Poll and Reconcile exclude each other, since polling has no events to lose")
	case o.Poll < 0 || o.Reconcile < 0 || o.Settle < 0 || o.LoadRetention < 0 && o.LoadRetention != loadmeta.Forever:
		return errors.New("one of the options Poll, Reconcile, Settle and LoadRetention is below zero")
	}
	return s.checkTexts()
}

// checkTexts refuses what is not UTF-8, which JSON would change.
func (s settings) checkTexts() error {
	for name, value := range s.fields() {
		for _, text := range texts(value) {
			if !utf8.ValidString(text) {
				return fmt.Errorf("the option %s is not valid UTF-8", name)
			}
		}
	}
	return nil
}

func texts(value any) []string {
	if text, ok := value.(string); ok {
		return []string{text}
	}
	list, _ := value.([]string)
	return list
}

// byValue returns the format that a pointer leads to.
func byValue(f format.Format) format.Format {
	value := reflect.Indirect(reflect.ValueOf(f))
	if !value.IsValid() {
		return format.CSV{}
	}
	return value.Interface().(format.Format)
}

// fields lists every option that is set, by the name that the user knows.
func (s settings) fields() map[string]any {
	fields := map[string]any{}
	add := func(prefix string, options any) {
		for field, value := range reflect.ValueOf(options).Fields() {
			if kind := value.Kind(); !value.IsZero() && (kind != reflect.Slice && kind != reflect.Map || value.Len() > 0) {
				fields[prefix+field.Name] = value.Interface()
			}
		}
	}
	add("", s.Copy)
	add("", s.Options)
	add("Format.", byValue(s.Copy.Format))
	fields["Format"] = reflect.TypeOf(byValue(s.Copy.Format)).Name()
	return fields
}

// difference names the first option in which wanted departs from s, or is empty.
func (s settings) difference(wanted settings) string {
	is, want := s.fields(), wanted.fields()
	describe := func(value any) string {
		switch value.(type) {
		case nil:
			return "unset"
		case string, []string:
			return fmt.Sprintf("%q", value)
		default:
			return fmt.Sprint(value)
		}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(is)), maps.Keys(want))
	slices.Sort(names)
	for _, name := range names {
		a, b := describe(is[name]), describe(want[name])
		isName := name == "Into" || name == "From" && !strings.Contains(a, "://")
		if a != b && (!isName || types.Fold(a) != types.Fold(b)) {
			return fmt.Sprintf("its %s is %s, not %s", name, a, b)
		}
	}
	return ""
}

func (s settings) identity() loadmeta.Identity {
	switch {
	case s.Copy.DedupByContent:
		return loadmeta.ByContent
	case s.Options.EveryVersion:
		return loadmeta.ByPathAndContent
	default:
		return loadmeta.ByPath
	}
}
