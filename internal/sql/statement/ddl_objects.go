package statement

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/pipe"
)

func (d *ddl) fileFormat(_ context.Context, o storedFileFormat) error {
	properties := maps.Clone(o.Definition.Properties)
	create := d.create("FILE FORMAT", o.Name, o.IsTemporary())
	create.option("TYPE", cmp.Or(properties["TYPE"], "CSV"))
	delete(properties, "TYPE")
	create.stored(properties, slices.Sorted(maps.Keys(properties))...)
	d.add(create...)
	return nil
}

func (d *ddl) stage(_ context.Context, o catalog.Stage) error {
	access := o.Definition.Access
	if access.ExternalID != "" || access.Tenant != "" || access.ACL != "" {
		return errOnlyInGo("stage", o.Name, "the ExternalID, Tenant or ACL of its Access")
	}
	if mayHoldSecret(access.Endpoint) {
		return errOnlyInGo("stage", o.Name, "an Endpoint with a query or a user's name")
	}
	create := d.create("STAGE", o.Name, o.IsTemporary())
	create.text("URL", o.Definition.URL)
	create.option("STORAGE_INTEGRATION", sqlName(access.Integration))
	create.text("ENDPOINT", access.Endpoint)
	if access.Role != "" {
		create.option("CREDENTIALS", "(AWS_ROLE = "+syntax.QuoteString(access.Role)+")")
	}
	if access.Encryption != "" {
		var encryption clauses
		encryption.text("TYPE", access.Encryption)
		encryption.text("KMS_KEY_ID", access.KMSKey)
		create.option("ENCRYPTION", "("+encryption.String()+")")
	}
	if access.Secret != "" {
		d.s.notice("the text lacks the CREDENTIALS of the stage %s, since secrets are never stored", types.Quote(o.Name.Object))
	}
	create.stored(o.Definition.Properties, "DIRECTORY", "FILE_FORMAT", "COPY_OPTIONS", "COMMENT")
	d.add(create...)
	return nil
}

func (d *ddl) view(o storedView) error {
	properties := o.Definition.Properties
	if !sameName(properties["DATABASE"], o.Name.Database) || !sameName(properties["SCHEMA"], o.Name.Schema) {
		return syntax.Place{}.Errorf(syntax.CodeUnsupported,
			"GET_DDL cannot write the view %s, which still finds its names in the schema %s that it was moved from; SHOW VIEWS has its query",
			types.Quote(o.Name.Object), types.Quote(properties["SCHEMA"]))
	}
	kind := "VIEW"
	if properties["SECURE"] != "" {
		kind = "SECURE VIEW"
	}
	create := d.create(kind, o.Name, false)
	if list := properties["COLUMNS"]; list != "" {
		var columns []string
		for i, name := range parseColumnNames(parserAt("(" + list + ")")) {
			column := sqlName(name)
			if comment := properties[viewCommentProperty(i)]; comment != "" {
				column += " COMMENT " + comment
			}
			columns = append(columns, column)
		}
		create.add("(" + strings.Join(columns, ", ") + ")")
	}
	create.stored(properties, "COMMENT")
	create.add("AS", properties["QUERY"])
	d.add(create...)
	return nil
}

func (d *ddl) pipe(ctx context.Context, stored catalog.Pipe) error {
	p, err := pipeStatements{d.s}.withStatus(ctx, stored)
	if err != nil {
		return err
	}
	properties := p.Definition.Properties
	if properties[pipeText] == "" {
		if err := d.checkPipeOfGo(ctx, p); err != nil {
			return err
		}
	}
	create := d.create("PIPE", p.Name, false)
	create.flag(pipeAutoIngest, p.options.AutoIngest, false)
	create.option(pipeIntegration, sqlName(properties[pipeIntegration]))
	create.text(pipeTopic, properties[pipeTopic])
	create.option(pipeErrorIntegration, sqlName(properties[pipeErrorIntegration]))
	if p.options.ReplaceRows {
		create.option(pipeOnChange, replaceRows)
	}
	create.text(pipeComment, properties[pipeComment])
	create.add("AS", p.copyText())

	// A pipe keeps the time zone of the session that makes it.
	zone, sessionZone := cmp.Or(p.load.TimeZone, "UTC"), d.s.zone.String()
	if zone == "UTC" && sessionZone == "UTC" {
		d.add(create...)
		return nil
	}
	d.add("ALTER SESSION SET TIMEZONE =", syntax.QuoteString(zone))
	d.add(create...)
	d.add("ALTER SESSION SET TIMEZONE =", syntax.QuoteString(sessionZone))
	return nil
}

// checkPipeOfGo refuses a pipe that its text would not make again.
func (d *ddl) checkPipeOfGo(ctx context.Context, p shownPipe) error {
	ofStatement := pipe.Options{
		AutoIngest: p.options.AutoIngest, ReplaceRows: p.options.ReplaceRows, Settle: 2 * time.Second, LoadRetention: 14 * 24 * time.Hour,
	}
	if p.options != ofStatement && p.options != (pipe.Options{}) {
		return errOnlyInGo("pipe", p.Name, "any pipe.Options but AutoIngest and ReplaceRows")
	}
	want := explicitCopy(p.load)
	got, err := NewReader(d.s.lake).session().besidePipe(p.Name).bindPipeText(ctx, p.copyText(), want.TimeZone)
	if err != nil {
		return fmt.Errorf("in pipe %q: %w", p.Name, err)
	}
	got.Into, got.From = want.Into, want.From // names have many spellings
	if !isSameCopy(got, want) {
		return errOnlyInGo("pipe", p.Name, "exactly its pipe.Copy")
	}
	return nil
}

// isSameCopy compares every field, so that an option which copyStatement lacks is
// never lost unnoticed. An empty list is the same as none.
func isSameCopy(a, b pipe.Copy) bool {
	source := func(c pipe.Copy) string {
		return strings.ReplaceAll(fmt.Sprintf("%#v", c), "[]string{}", "[]string(nil)")
	}
	return source(a) == source(b)
}
