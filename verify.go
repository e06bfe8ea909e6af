package penstock

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/upkeep"
)

// Verification is what [DB.Verify] found.
type Verification struct {
	// Files, Rows and Size are those of the data files that were checked, with
	// the files of rejected rows. Rows leaves out a keyed table's deleted rows.
	Files, Rows, Size int64
	// Problems are in the order of their paths.
	Problems []Problem
}

// Problem is one thing that is wrong with a lake.
type Problem struct {
	Kind ProblemKind
	// Owner names the file's table or, for the rows that a pipe rejected, that pipe.
	Owner string
	// Path is the file's, as table.File has it; in memory, it is relative. It is
	// empty for the catalog.
	Path   string
	Detail string
}

// ProblemKind says what is wrong.
type ProblemKind string

// The kinds. A file has one problem at most: the first of these that applies.
const (
	MissingFile    ProblemKind = "missing file"
	UnreadableFile ProblemKind = "unreadable file"
	WrongSize      ProblemKind = "wrong size"
	WrongChecksum  ProblemKind = "wrong checksum"
	WrongRowCount  ProblemKind = "wrong row count"
	// OrphanFile is one that the catalog does not list. It harms no table: a load
	// is still writing it, a crash left it for [DB.Sweep], or it is not this lake's.
	OrphanFile ProblemKind = "orphan file"
	// DamagedCatalog is a finding of SQLite's own check, which PostgreSQL lacks, or
	// a keyed table's list of deleted rows that does not fit its data file.
	DamagedCatalog ProblemKind = "damaged catalog"
)

// String describes the problem in one line.
func (p Problem) String() string {
	text := string(p.Kind)
	if p.Path != "" {
		text += fmt.Sprintf(": %q", p.Path)
	}
	if p.Owner != "" {
		text += fmt.Sprintf(" of %q", p.Owner)
	}
	return text + ": " + p.Detail
}

// Err returns an error if there is any problem but orphans, and describes the
// first. It matches [ErrDamaged] unless the files were only unreadable.
func (v *Verification) Err() error {
	problems := slices.DeleteFunc(slices.Clone(v.Problems), func(p Problem) bool { return p.Kind == OrphanFile })
	if len(problems) == 0 {
		return nil
	}
	text := problems[0].String()
	if len(problems) > 1 {
		text += fmt.Sprintf("; and %d more", len(problems)-1)
	}
	if slices.ContainsFunc(problems, func(p Problem) bool { return p.Kind != UnreadableFile }) {
		return fmt.Errorf("%w: %s", ErrDamaged, text)
	}
	return errors.New(text)
}

// Verify checks the catalog, reads every data file whole against its size,
// checksum and row count there, and looks for files that the catalog lacks. It
// changes nothing, and loads may go on meanwhile. What it finds is no error: an
// error means that it could not look, as when the storage is unavailable for now.
func (db *DB) Verify(ctx context.Context) (*Verification, error) {
	found, err := upkeep.Verify(ctx, db.lake)
	if err != nil {
		return nil, fmt.Errorf("verify: %w", err)
	}
	v := &Verification{Files: found.Files, Rows: found.Rows, Size: found.Size}
	for _, p := range found.Problems {
		v.Problems = append(v.Problems, Problem{ProblemKind(p.Kind), p.Owner, p.Path, p.Detail})
	}
	return v, nil
}
