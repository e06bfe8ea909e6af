package statement

import (
	"cmp"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/loadmeta"
)

// The options of a keyed table, which Snowflake lacks.
const (
	upsertKey       = "UPSERT_KEY"
	sequenceBy      = "SEQUENCE_BY"
	deleteWhen      = "DELETE_WHEN"
	rememberDeletes = "REMEMBER_DELETES"

	foreverWord = "FOREVER"
)

// firstUpsertOption takes all of the options, and returns nil if none is given.
func firstUpsertOption(o *options) *option {
	return cmp.Or(o.take(upsertKey), o.take(sequenceBy), o.take(deleteWhen), o.take(rememberDeletes))
}

// setUpsert applies the options. One that is not given keeps its value.
func (ts tableStatements) setUpsert(d *change.Draft, o *options) error {
	given := firstUpsertOption(o)
	if given == nil {
		return nil
	}
	if err := ts.session.noteExtension(given.Place, given.name); err != nil {
		return err
	}
	current := d.Options().Upsert
	if current == nil && given.name != upsertKey {
		return given.Errorf(syntax.CodeOptionValue, "%s needs %s", given.name, upsertKey)
	}
	current = cmp.Or(current, &change.Upsert{})
	next := &change.Upsert{
		Key:             o.texts(upsertKey, current.Key...),
		SequenceBy:      o.text(sequenceBy, current.SequenceBy),
		DeleteWhen:      takeCondition(o, current.DeleteWhen),
		RememberDeletes: takeRememberDeletes(o, current.RememberDeletes),
	}
	if o.err != nil {
		return o.err
	}
	if err := d.SetUpsert(next); err != nil {
		return given.Errorf(syntax.CodeOptionValue, "%v", inSQL(err))
	}
	return nil
}

func takeCondition(o *options, otherwise string) string {
	given := o.take(deleteWhen)
	if given == nil {
		return otherwise
	}
	if !given.isString || strings.TrimSpace(given.text) == "" {
		o.refuse(given, "a condition in a string, such as $$op = 'delete'$$")
	}
	return given.text
}

func takeRememberDeletes(o *options, otherwise time.Duration) time.Duration {
	given := o.take(rememberDeletes)
	if given == nil {
		return otherwise
	}
	if strings.EqualFold(given.text, foreverWord) {
		return loadmeta.Forever
	}
	span := parseSpan(given.text)
	if span == 0 {
		o.refuse(given, spanAdvice+", or "+foreverWord)
	}
	return span
}

// unsetUpsert removes the options that are named, and those that need them.
func (ts tableStatements) unsetUpsert(d *change.Draft, o *options) error {
	given := firstUpsertOption(o)
	if given == nil {
		return nil
	}
	if err := ts.session.noteExtension(given.Place, given.name); err != nil {
		return err
	}
	next := d.Options().Upsert
	if next == nil || o.take(upsertKey) != nil {
		return d.SetUpsert(nil)
	}
	if o.take(sequenceBy) != nil {
		next.SequenceBy = ""
		next.RememberDeletes = 0
	}
	if o.take(deleteWhen) != nil {
		next.DeleteWhen = ""
	}
	if o.take(rememberDeletes) != nil {
		next.RememberDeletes = 0
	}
	return d.SetUpsert(next)
}

func upsertClauses(u *catalog.Upsert) (all clauses) {
	if u == nil {
		return nil
	}
	all.option(upsertKey, upsertKeyList(u.Key))
	all.text(sequenceBy, u.SequenceBy)
	all.text(deleteWhen, u.DeleteWhen)
	all.text(rememberDeletes, formatRememberDeletes(u.RememberDeletes))
	return all
}

// upsertKeyList is nameList for an option, where double quotes would not keep two backslashes.
func upsertKeyList(names []string) string {
	written := make([]string, len(names))
	for i, name := range names {
		written[i] = sqlName(name)
		if strings.Contains(name, `\`) {
			written[i] = syntax.QuoteString(name)
		}
	}
	return "(" + strings.Join(written, ", ") + ")"
}

// formatRememberDeletes is empty for a table with no sequence.
func formatRememberDeletes(span time.Duration) string {
	switch span {
	case 0:
		return ""
	case loadmeta.Forever:
		return foreverWord
	default:
		return formatSpan(span)
	}
}

func isKeyed(t catalog.Table) bool { return t.Definition.Upsert != nil }

// upsertOptionColumns end SHOW TABLES, if it lists a keyed table.
const upsertOptionColumns = ", upsert_key VARCHAR, sequence_by VARCHAR, delete_when VARCHAR, remember_deletes VARCHAR"

func upsertOptionCells(u *catalog.Upsert) []any {
	if u == nil {
		return make([]any, 4)
	}
	return []any{upsertKeyList(u.Key), orNull(u.SequenceBy), orNull(u.DeleteWhen), orNull(formatRememberDeletes(u.RememberDeletes))}
}

// upsertCountColumns end the result of a COPY and the views of the history, where a table is keyed.
const upsertCountColumns = ", rows_inserted INT, rows_updated INT, rows_deleted INT, rows_late INT"

// upsertCountCells are NULL for an ordinary table.
func upsertCountCells(t catalog.Table, counts loadmeta.Upserts) []any {
	if !isKeyed(t) {
		return make([]any, 4)
	}
	return []any{counts.Inserted, counts.Updated, counts.Deleted, counts.Late}
}
