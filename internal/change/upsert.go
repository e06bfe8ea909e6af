package change

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/keyed"
	"github.com/penstock/penstock/internal/types"
)

const defaultRememberDeletes = 7 * day

// Upsert is the options of a keyed table. table.Upsert documents the fields.
type Upsert struct {
	Key             []string
	SequenceBy      string
	DeleteWhen      string
	RememberDeletes time.Duration
}

// upsertOf returns nil for an ordinary table.
func upsertOf(def catalog.TableDefinition) *Upsert {
	u := def.Upsert
	if u == nil {
		return nil
	}
	return &Upsert{Key: slices.Clone(u.Key), SequenceBy: u.SequenceBy, DeleteWhen: u.DeleteWhen, RememberDeletes: u.RememberDeletes}
}

// SetUpsert makes the table keyed, or with nil ordinary. The key and the sequence become NOT NULL.
// Neither can change while the table has rows, whose indexes and tombstones rest on them.
func (d *Draft) SetUpsert(u *Upsert) error {
	next, err := d.defineUpsert(u)
	if err != nil {
		return err
	}
	switch before := d.def.Upsert; {
	case haveSameKey(before, next):
		if next != nil {
			next.Salt = before.Salt
		}
	case d.hasRows:
		return errors.New("the key and the sequence of a table can change only while it has no rows; " +
			"make a new table with them, and insert the rows into that")
	}
	d.def.Upsert = next
	return checkUpsert(d.def)
}

func haveSameKey(a, b *catalog.Upsert) bool {
	if a == nil || b == nil {
		return a == b
	}
	return slices.EqualFunc(a.Key, b.Key, sameName) && sameName(a.SequenceBy, b.SequenceBy)
}

func (d *Draft) defineUpsert(u *Upsert) (*catalog.Upsert, error) {
	switch {
	case u == nil:
		return nil, nil
	case len(u.Key) == 0:
		return nil, errors.New("a keyed table needs at least one column for its key")
	case u.SequenceBy == "" && u.RememberDeletes != 0:
		return nil, errors.New("deleted keys can be remembered only with a sequence, without which no row is late")
	case u.RememberDeletes < 0 && u.RememberDeletes != forever:
		return nil, fmt.Errorf("the option RememberDeletes is %v, below zero", u.RememberDeletes)
	}
	defined := &catalog.Upsert{DeleteWhen: strings.TrimSpace(u.DeleteWhen), Salt: rand.Text()}
	for _, name := range u.Key {
		c, err := d.column(name)
		if err != nil {
			return nil, fmt.Errorf("the key: %w", err)
		}
		if defined.Needs(c.Name) {
			return nil, fmt.Errorf("the key has column %q twice", c.Name)
		}
		c.NotNull = true
		defined.Key = append(defined.Key, c.Name)
	}
	if u.SequenceBy == "" {
		return defined, nil
	}
	c, err := d.column(u.SequenceBy)
	if err != nil {
		return nil, fmt.Errorf("the sequence: %w", err)
	}
	if defined.Needs(c.Name) {
		return nil, fmt.Errorf("column %q is a part of the key, and so cannot order the rows of one key", c.Name)
	}
	c.NotNull = true
	defined.SequenceBy = c.Name
	defined.RememberDeletes = cmp.Or(u.RememberDeletes, defaultRememberDeletes)
	return defined, nil
}

// forever is loadmeta.Forever.
const forever time.Duration = -1

// checkUpsert holds after every change, and so refuses any that would take away what a keyed table rests on.
func checkUpsert(def catalog.TableDefinition) error {
	u := def.Upsert
	if u == nil {
		return nil
	}
	for _, name := range u.Key {
		c, err := requiredColumn(def, name, "a part of the key")
		if err != nil {
			return err
		}
		if c.Type.Kind == types.Float || c.Type.Kind.IsJSON() {
			return fmt.Errorf("column %q is %s, which cannot be a part of a key; use text or an exact number", c.Name, c.Type)
		}
	}
	if u.SequenceBy != "" {
		c, err := requiredColumn(def, u.SequenceBy, "the sequence")
		if err != nil {
			return err
		}
		if k := c.Type.Kind; k != types.Int && k != types.Number && k != types.Date && !k.IsTimestamp() {
			return fmt.Errorf("a sequence is an exact number, a DATE or a timestamp, and column %q is %s", c.Name, c.Type)
		}
	}
	if _, err := keyed.ConditionOf(def); err != nil {
		return fmt.Errorf("the condition by which rows delete their keys, %s: %w", u.DeleteWhen, err)
	}
	return nil
}

func requiredColumn(def catalog.TableDefinition, name, role string) (types.Column, error) {
	i := columnIndex(def.Columns, name)
	if i < 0 || !def.Columns[i].NotNull {
		return types.Column{}, fmt.Errorf("column %q is %s, and so must stay, and stay NOT NULL", name, role)
	}
	return def.Columns[i], nil
}

func (d *Draft) checkNotInDeleteWhen(c *types.Column) error {
	condition, err := keyed.ConditionOf(d.def)
	if err != nil || condition == nil {
		return err
	}
	if !slices.Contains(condition.Positions, columnIndex(d.def.Columns, c.Name)) {
		return nil
	}
	return fmt.Errorf("rows delete their keys when %s, which uses column %q; change or remove that option first", d.def.Upsert.DeleteWhen, c.Name)
}

func (d *Draft) renameInUpsert(from, to string) {
	if !d.def.Upsert.Needs(from) {
		return
	}
	u := *d.def.Upsert
	u.Key = slices.Clone(u.Key)
	if i := slices.IndexFunc(u.Key, func(name string) bool { return sameName(name, from) }); i >= 0 {
		u.Key[i] = to
	} else {
		u.SequenceBy = to
	}
	d.def.Upsert = &u
}

func upsertDifference(is, want *Upsert) string {
	switch {
	case is == nil && want == nil:
		return ""
	case is == nil:
		return fmt.Sprintf("it has no key, not the key %q", want.Key)
	case want == nil:
		return fmt.Sprintf("it has the key %q, not none", is.Key)
	case !slices.EqualFunc(is.Key, want.Key, sameName):
		return fmt.Sprintf("its key is %q, not %q", is.Key, want.Key)
	case !sameName(is.SequenceBy, want.SequenceBy):
		return fmt.Sprintf("its sequence is %q, not %q", is.SequenceBy, want.SequenceBy)
	case is.DeleteWhen != want.DeleteWhen:
		return fmt.Sprintf("its option DeleteWhen is %q, not %q", is.DeleteWhen, want.DeleteWhen)
	case is.RememberDeletes != want.RememberDeletes:
		return fmt.Sprintf("it remembers deleted keys for %v, not %v", is.RememberDeletes, want.RememberDeletes)
	default:
		return ""
	}
}
