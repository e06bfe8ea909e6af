package rest

import (
	"errors"
	"slices"
	"strings"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

const defaultPipeSuffix = "-STREAMING"

var (
	dbs    = wiring.Of[penstock.DB]()
	tables = wiring.Of[table.Table]()
)

// target is a streaming pipe, with what the caller may do there.
type target struct {
	table *table.Table
	name  catalog.Name
	// through is the pipe as a channel's options name it: empty for the default one.
	through string
	held    privilege
}

// nameOf reads a name whose parts are path segments, each bare or in double quotes.
func (c *call) nameOf(object string) (catalog.Name, bool) {
	parts := []string{c.PathValue("db"), c.PathValue("schema"), object}
	for i, part := range parts {
		if len(part) >= 2 && part[0] == '"' && part[len(part)-1] == '"' {
			parts[i] = strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
		}
		if types.CheckName(parts[i]) != nil {
			return catalog.Name{}, false
		}
	}
	return catalog.Name{Database: parts[0], Schema: parts[1], Object: parts[2]}, true
}

// pipeTarget finds a pipe on which, or on whose table, the caller has some privilege.
func (h *Handler) pipeTarget(c *call, pipeName string) (*target, error) {
	name, ok := c.nameOf(pipeName)
	if !ok {
		return nil, errNoPipe
	}
	p, err := h.db.Pipe(c.Context(), name.Full())
	if end := len(name.Object) - len(defaultPipeSuffix); errors.Is(err, penstock.ErrNotFound) && end > 0 && strings.EqualFold(name.Object[end:], defaultPipeSuffix) {
		name.Object = name.Object[:end]
		return h.tableTarget(c, name, errNoPipe)
	} else if err != nil {
		return nil, err
	}
	load, _, err := p.Definition(c.Context())
	if err != nil {
		return nil, err
	}
	t := &target{through: p.Name()}
	if t.table, err = h.db.Table(c.Context(), load.Into); err != nil {
		if errors.Is(err, penstock.ErrNotFound) && c.onPipe(name) != 0 {
			return nil, errNoTable
		}
		return nil, err
	}
	switch t.held = c.onPipe(name) | c.onTable(tables.Stored(t.table).Name); {
	case t.held == 0:
		return nil, errNoPipe
	case load.From != pipe.Streaming:
		return nil, malformed("the pipe loads files, and takes no rows")
	}
	t.name, err = catalog.ParseName(p.Name())
	return t, err
}

// tableTarget finds a table's default pipe.
func (h *Handler) tableTarget(c *call, name catalog.Name, absent error) (*target, error) {
	found, err := h.db.Table(c.Context(), name.Full())
	if errors.Is(err, penstock.ErrNotFound) {
		return nil, absent
	} else if err != nil {
		return nil, err
	}
	t := &target{table: found, name: tables.Stored(found).Name}
	t.name.Object += defaultPipeSuffix
	if t.held = c.onPipe(t.name) | c.onTable(name); t.held == 0 {
		return nil, absent
	}
	return t, nil
}

// match is that of a channel's options. Snowflake's default pipe leaves out a
// field that has no column, and its clients rely on that.
func (t *target) match() format.Match {
	if t.through == "" {
		return format.ByName
	}
	return format.MatchAuto
}

func (t *target) checkWriter() error {
	switch {
	case t.held&insert == 0:
		return forbidden("INSERT on the table")
	case t.held&operate == 0 && t.through != "":
		return forbidden("OPERATE on the pipe")
	}
	return nil
}

// In Snowflake a channel belongs to its pipe, and in the DB to its table. So that
// two pipes never share an offset token, a channel whose name another pipe has
// taken is stored under that name with this suffix.
func (t *target) suffix() string {
	if t.through == "" {
		return "@DEFAULT" // the pipe's name would change with its table's
	}
	return "@" + keyOf(t.name)
}

// storedNames returns the names that a channel may be stored under, the preferred one first.
func (t *target) storedNames(name string) []string { return []string{name, name + t.suffix()} }

// nameOf returns what callers know a stored channel as, if it is this pipe's.
func (t *target) nameOf(stored channel.Status) (string, bool) {
	return strings.TrimSuffix(stored.Name, t.suffix()), strings.EqualFold(stored.Pipe, t.through)
}

// find returns the pipe's channel of that name or, failing that, of that name in another case.
func (t *target) find(all []channel.Status, wanted string) (found channel.Status, ok bool) {
	for _, stored := range all {
		switch name, ours := t.nameOf(stored); {
		case ours && name == wanted:
			return stored, true
		case ours && !ok && types.Fold(name) == types.Fold(wanted):
			found, ok = stored, true
		}
	}
	return found, ok
}

// freeName returns the name to store a new channel under.
func (t *target) freeName(all []channel.Status, wanted string) (string, error) {
	for _, name := range t.storedNames(wanted) {
		taken := slices.ContainsFunc(all, func(stored channel.Status) bool { return stored.Name == name })
		if !taken && types.CheckName(name) == nil && !strings.HasSuffix(types.Fold(wanted), t.suffix()) {
			return name, nil
		}
	}
	return "", malformed("the table cannot have another channel of that name")
}

func (t *target) keyOf(channelName string) sessionKey {
	return sessionKey{tables.Stored(t.table).ID, types.Fold(t.through), types.Fold(channelName)}
}
