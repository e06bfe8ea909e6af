package statement

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/stage"
)

type storedIntegration = catalog.Object[catalog.IntegrationDefinition]

// integrationCategory is STORAGE or NOTIFICATION, or empty for either.
type integrationCategory string

func categoryOf(properties catalog.Properties) integrationCategory {
	if properties["TYPE"] == "EXTERNAL_STAGE" {
		return "STORAGE"
	}
	return "NOTIFICATION"
}

func (c integrationCategory) has(o storedIntegration) bool {
	return c == "" || c == categoryOf(o.Definition.Properties)
}

func (s *Session) integrationKinds() []kind {
	return []kind{s.integrationKind("STORAGE"), s.integrationKind("NOTIFICATION"), s.integrationKind("")}
}

func (s *Session) integrationKind(category integrationCategory) kind {
	phrase := strings.TrimSpace(string(category) + " INTEGRATION")
	k := kind{singular: phrase, plural: phrase + "S", parts: 1}
	k.find = func(ctx context.Context, name catalog.Name) (bool, error) {
		_, err := s.findIntegration(ctx, category, name)
		return false, err
	}
	k.drop = func(ctx context.Context, name catalog.Name) error {
		o, err := s.findIntegration(ctx, category, name)
		if err != nil {
			return err
		}
		return lake.Drop(ctx, s.lake, o)
	}
	k.show = func(ctx context.Context, f filter) (*Result, error) { return s.showIntegrations(ctx, category, f) }
	k.describe = func(ctx context.Context, name catalog.Name) (*Result, error) {
		o, err := s.findIntegration(ctx, category, name)
		if err != nil {
			return nil, err
		}
		return describeIntegration(s.withIdentity(ctx, o)), nil
	}
	if k.alter = s.parseAlterIntegration; category != "" {
		k.create = func(p *syntax.Parser, c creation) statement { return s.parseCreateIntegration(p, c, category) }
	}
	return k
}

func (s *Session) findIntegration(ctx context.Context, category integrationCategory, name catalog.Name) (storedIntegration, error) {
	o, err := catalog.Find[catalog.IntegrationDefinition](ctx, s.lake.Catalog, name)
	if err == nil && !category.has(o) {
		err = fmt.Errorf("%s integration %q %w", strings.ToLower(string(category)), name, catalog.ErrNotFound)
	}
	return o, err
}

func (s *Session) parseCreateIntegration(p *syntax.Parser, c creation, category integrationCategory) statement {
	o := parseOptions(p)
	return func(ctx context.Context) (*Result, error) {
		d := catalog.IntegrationDefinition{Properties: catalog.Properties{"ENABLED": "TRUE"}}
		if err := chooseProvider(d.Properties, o, category); err != nil {
			return nil, err
		}
		if err := s.setIntegrationOptions(&d, o); err != nil {
			return nil, err
		}
		keep, err := s.completeIntegration(ctx, c.name, &d)
		if err != nil {
			return nil, err
		}
		result, err := s.finish(ctx, c, making(ctx, s, d), nil)
		if err != nil {
			return nil, err
		}
		keep()
		return result, nil
	}
}

func (s *Session) parseAlterIntegration(p *syntax.Parser, name catalog.Name) statement {
	set, unset := parseSetOrUnset(p)
	return func(ctx context.Context) (*Result, error) {
		o, err := s.findIntegration(ctx, "", name)
		if err != nil {
			return nil, err
		}
		var keep func()
		err = catalog.Redefine(ctx, s.lake.Catalog, o, func(current *storedIntegration) (err error) {
			d := &current.Definition
			if set != nil {
				err = s.setIntegrationOptions(d, set)
			} else {
				err = unsetIntegrationOptions(d, unset)
			}
			if err == nil {
				keep, err = s.completeIntegration(ctx, o.Name, d)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		keep()
		return succeeded(), nil
	}
}

func (s *Session) showIntegrations(ctx context.Context, category integrationCategory, f filter) (*Result, error) {
	const columns = "name VARCHAR, type VARCHAR, category VARCHAR, enabled VARCHAR, comment VARCHAR, created_on TIMESTAMP_LTZ"
	return showDefinitions(ctx, s, columns, func(o storedIntegration) []any {
		if !category.has(o) || !f.named(o.Name.Object) {
			return nil
		}
		properties := o.Definition.Properties
		sort := properties["TYPE"]
		if provider := properties["NOTIFICATION_PROVIDER"]; provider != "" {
			sort += " - " + provider
		}
		return []any{
			o.Name.Object, sort, string(categoryOf(properties)), strings.ToLower(properties["ENABLED"]),
			orNull(storedValue(properties["COMMENT"]).text), o.Created,
		}
	})
}

// withIdentity returns an integration's properties, with whom its role must trust.
func (s *Session) withIdentity(ctx context.Context, o storedIntegration) catalog.Properties {
	const property, patience = "STORAGE_AWS_IAM_USER_ARN", 10 * time.Second
	d := o.Definition
	opener, _ := s.lake.Access.Opener(d.Scheme + "://")
	identifier, ok := opener.(stage.Identifier)
	if !ok || d.Access.Role == "" {
		return d.Properties
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var identity string
	access, err := s.lake.Access.AttachCredentials(o.Name, d.Queue, d.Access)
	if err == nil {
		identity, err = identifier.Identity(ctx, access)
	}
	if d.Properties[property] = syntax.QuoteString(identity); err != nil {
		s.notice("%s is not known: %v", property, err)
	}
	return d.Properties
}

func describeIntegration(properties catalog.Properties) *Result {
	var rows [][]any
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		switch v := storedValue(properties[name]); {
		case name == "TYPE":
		case v.isList:
			var items []string
			for _, item := range v.items {
				items = append(items, item.text)
			}
			rows = append(rows, []any{name, "List", strings.Join(items, ","), "[]"})
		case !v.isString && (v.text == "TRUE" || v.text == "FALSE"):
			rows = append(rows, []any{name, "Boolean", strings.ToLower(v.text), "false"})
		default:
			rows = append(rows, []any{name, "String", v.text, ""})
		}
	}
	return listed("property VARCHAR, property_type VARCHAR, property_value VARCHAR, property_default VARCHAR", rows...)
}
