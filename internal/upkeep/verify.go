package upkeep

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/stage"
)

// The kinds of problem besides those of datafile.Check.
const (
	missingFile    = "missing file"
	unreadableFile = "unreadable file"
	orphanFile     = "orphan file"
	damagedCatalog = "damaged catalog"
)

// Problem has the fields of penstock.Problem.
type Problem struct{ Kind, Owner, Path, Detail string }

// Verification has the fields of penstock.Verification.
type Verification struct {
	Files, Rows, Size int64
	Problems          []Problem
}

type verifier struct {
	lake *lake.Lake
	Verification
}

// Verify is penstock.DB.Verify.
func Verify(ctx context.Context, l *lake.Lake) (_ Verification, err error) {
	ctx, end, err := l.BeginRead(ctx)
	if err != nil {
		return Verification{}, err
	}
	defer end(&err)
	v := verifier{lake: l}
	findings, err := l.Catalog.Damage(ctx)
	for _, finding := range findings {
		v.Problems = append(v.Problems, Problem{Kind: damagedCatalog, Detail: finding})
	}
	if err != nil || len(findings) > 0 { // its list of files cannot be trusted
		return v.Verification, err
	}
	for _, step := range []func(context.Context) error{v.checkFiles, v.findOrphans, v.findUnfinished} {
		if err := step(ctx); err != nil {
			return Verification{}, cmp.Or(context.Cause(ctx), err)
		}
	}
	slices.SortStableFunc(v.Problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return v.Verification, nil
}

func (v *verifier) report(kind, owner, path, detail string) {
	v.Problems = append(v.Problems, Problem{kind, owner, cmp.Or(v.lake.Locate(path), path), detail})
}

func (v *verifier) checkFiles(ctx context.Context) error {
	const pageSize, atOnce = 500, 8
	for from := ""; ; {
		files, err := v.lake.Catalog.LiveFiles(ctx, from, pageSize+1)
		if err != nil {
			return err
		}
		page := files[:min(len(files), pageSize)]
		faults := make([]error, len(page))
		var reading errgroup.Group
		reading.SetLimit(atOnce)
		for i, f := range page {
			reading.Go(func() error {
				faults[i] = v.check(ctx, f.File)
				return context.Cause(ctx)
			})
		}
		err = reading.Wait()
		for i := 0; i < len(page) && err == nil; i++ {
			err = v.judge(ctx, page[i], faults[i])
		}
		if err != nil || len(files) <= pageSize {
			return err
		}
		from = files[pageSize].Path
	}
}

// check starts again if the file's version changes, as a backup's hard link makes it.
func (v *verifier) check(ctx context.Context, f datafile.File) (err error) {
	const tries = 3
	for range tries {
		if err = datafile.Check(ctx, v.lake.Data, f); !errors.Is(err, stage.ErrChanged) {
			break
		}
	}
	return err
}

func (v *verifier) judge(ctx context.Context, f catalog.OwnedFile, fault error) error {
	if fault != nil { // it may have been removed and swept since it was listed
		if now, err := v.lake.Catalog.LiveFiles(ctx, f.Path, 1); err != nil || len(now) == 0 || now[0].Path != f.Path {
			return err
		}
	}
	owner := f.Owner.String()
	switch mismatch, ok := errors.AsType[*datafile.Mismatch](fault); {
	case ok:
		v.report(mismatch.Kind, owner, f.Path, mismatch.Detail)
	case errors.Is(fault, stage.ErrNotFound):
		v.report(missingFile, owner, f.Path, "the catalog lists it, and the storage does not have it")
	case errors.Is(fault, stage.ErrTransient), errors.Is(fault, stage.ErrChanged):
		return fault
	case fault != nil:
		v.report(unreadableFile, owner, f.Path, fault.Error())
	}
	v.Files++
	v.Size += f.Size
	if datafile.IsParquet(f.Path) { // tombstones are no rows
		v.Rows += f.LiveRows()
	}
	return nil
}

func (v *verifier) findOrphans(ctx context.Context) error {
	l := v.lake
	notIcebergs := func(path string) bool { return !strings.Contains(path, "/metadata/") }
	return l.EachUnreferenced(ctx, notIcebergs, func(path string) error {
		if _, err := l.Data.Stat(ctx, path); errors.Is(err, stage.ErrNotFound) {
			return nil // it was swept since it was listed
		} else if err != nil {
			return err
		}
		detail := "no commit has it: a load is under way, or failed and left it for a sweep"
		if l.WriterOf(path) == "" {
			detail = "this lake did not write it, so a sweep spares it"
		}
		v.report(orphanFile, "", path, detail)
		return nil
	})
}

func (v *verifier) findUnfinished(ctx context.Context) error {
	return v.lake.EachUnfinished(ctx, func(path string, _ fs.FileInfo) error {
		v.Problems = append(v.Problems, Problem{Kind: orphanFile, Path: path, Detail: "it is being written, or a crash left it for a sweep"})
		return nil
	})
}
