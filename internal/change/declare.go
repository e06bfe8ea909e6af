package change

import (
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
)

// Declare creates a table, or returns the one that has the name if it fits the
// declaration, so that a service can declare its tables at every start. A table that
// does not fit is catalog.ErrDiffers.
func Declare(ctx context.Context, l *lake.Lake, name catalog.Name, columns []Column, o Options) (catalog.Table, error) {
	stored, wanted, err := findOrCreate(ctx, l, name, columns, o)
	if err != nil {
		return catalog.Table{}, err
	}
	if difference := firstDifference(stored.Definition, wanted); difference != "" {
		return catalog.Table{}, errDiffers(stored.Name, difference)
	}
	if err := makeExact(ctx, l, stored, wanted.Columns); err != nil {
		return catalog.Table{}, err
	}
	return stored, nil
}

// findOrCreate also returns the definition that the declaration alone would give.
func findOrCreate(ctx context.Context, l *lake.Lake, name catalog.Name, columns []Column, o Options) (stored catalog.Table, wanted catalog.TableDefinition, err error) {
	draft, err := NewDraft(Declaration{Columns: columns}, l.Now())
	if err != nil {
		return stored, wanted, fmt.Errorf("table %q: %w", name, err)
	}
	if err := draft.SetOptions(o); err != nil {
		return stored, wanted, fmt.Errorf("table %q: %w", name, err)
	}
	stored, err = catalog.FindOrCreate(ctx, l.Catalog, name, draft.def, l.Now())
	return stored, draft.def, err
}

func errDiffers(name catalog.Name, difference string) error {
	return fmt.Errorf("table %q %w: %s", name, catalog.ErrDiffers, difference)
}

// firstDifference says how a stored table departs from a wanted one, or is empty.
func firstDifference(stored, wanted catalog.TableDefinition) string {
	declared := withoutEvolution(stored.Columns, wanted.Columns)
	if difference := columnsDifference(declared, wanted.Columns); difference != "" {
		return difference
	}
	return optionsDifference(OptionsOf(stored), OptionsOf(wanted))
}

// withoutEvolution undoes what loads have done to the columns, as far as the wanted
// ones do not have it, so that a service can go on declaring a table that evolves.
func withoutEvolution(stored, wanted []types.Column) []types.Column {
	byName := make(map[string]types.Column, len(wanted))
	for _, c := range wanted {
		byName[types.Fold(c.Name)] = c
	}
	var columns []types.Column
	for _, c := range stored {
		want, isWanted := byName[types.Fold(c.Name)]
		if c.WasAdded() && !isWanted {
			continue
		}
		lostNotNull := c.Evolution != nil && !c.WasAdded()
		if lostNotNull {
			c.NotNull = want.NotNull
		}
		if slices.ContainsFunc(c.Widenings, func(e *types.Evolution) bool { return e.From == want.Type }) {
			c.Type = want.Type
		}
		columns = append(columns, c)
	}
	return columns
}

func columnsDifference(stored, wanted []types.Column) string {
	for i, want := range wanted {
		if i == len(stored) {
			return fmt.Sprintf("it has no column %d, %s", i+1, describeColumn(want))
		}
		is := stored[i]
		if is.FromVersion1 {
			is = asDeclaredInVersion1(is, want)
		}
		if !columnFits(is, want) {
			return fmt.Sprintf("its column %d is %s, not %s", i+1, describeColumn(is), describeColumn(want))
		}
	}
	if n := len(wanted); len(stored) > n {
		return fmt.Sprintf("it also has column %d, %s", n+1, describeColumn(stored[n]))
	}
	return ""
}

func columnFits(is, want types.Column) bool {
	// A column that a load added is Exact whether or not anybody asked for that.
	fitsExact := is.Exact == want.Exact || is.WasAdded()
	return fitsExact &&
		sameName(is.Name, want.Name) &&
		is.Type == want.Type &&
		is.NotNull == want.NotNull &&
		is.Default == want.Default &&
		is.Identity == want.Identity
}

func optionsDifference(is, want Options) string {
	if difference := upsertDifference(is.Upsert, want.Upsert); difference != "" {
		return difference
	}
	switch {
	case is.Iceberg != want.Iceberg:
		return fmt.Sprintf("its option Iceberg is %t, not %t", is.Iceberg, want.Iceberg)
	case !sameName(is.IcebergCatalog, want.IcebergCatalog):
		return fmt.Sprintf("its Iceberg catalog is %q, not %q", is.IcebergCatalog, want.IcebergCatalog)
	case is.IcebergNamespace != want.IcebergNamespace:
		return fmt.Sprintf("its Iceberg namespace is %q, not %q", is.IcebergNamespace, want.IcebergNamespace)
	case is.Compression != want.Compression:
		return fmt.Sprintf("its compression is %s, not %s", is.Compression, want.Compression)
	case is.TargetFileSize != want.TargetFileSize:
		return fmt.Sprintf("its target file size is %d, not %d", is.TargetFileSize, want.TargetFileSize)
	case is.Evolve != want.Evolve:
		return fmt.Sprintf("its option Evolve is %t, not %t", is.Evolve, want.Evolve)
	case is.MaxAddedColumns != want.MaxAddedColumns:
		return fmt.Sprintf("its option MaxAddedColumns is %d, not %d", is.MaxAddedColumns, want.MaxAddedColumns)
	case !sameName(is.ExpireBy, want.ExpireBy):
		return fmt.Sprintf("its option ExpireBy is %q, not %q", is.ExpireBy, want.ExpireBy)
	case is.ExpireAfter != want.ExpireAfter:
		return fmt.Sprintf("its option ExpireAfter is %v, not %v", is.ExpireAfter, want.ExpireAfter)
	case want.RedactRejects && !is.RedactRejects:
		// The reverse is no difference: an operator may turn it on under a service that does not declare it.
		return "its option RedactRejects is false, not true"
	default:
		return ""
	}
}

func describeColumn(c types.Column) string {
	text := fmt.Sprintf("%q %s", c.Name, c.Type)
	if c.NotNull {
		text += " NOT NULL"
	}
	if c.Default != "" {
		text += " DEFAULT " + c.Default
	}
	if c.Identity.Step != 0 {
		text += fmt.Sprintf(" AUTOINCREMENT START %d INCREMENT %d", c.Identity.Start, c.Identity.Step)
	}
	if c.Exact {
		text += " (exact)"
	}
	return text
}
