package pipe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// Refresh narrows [Pipe.Refresh]. The zero value is the default.
type Refresh struct {
	_ struct{} // literals must name their fields, so that there can be more

	// Prefix is appended to the Copy's.
	Prefix string
	// ModifiedAfter leaves out older files. The default leaves out those that
	// arrived over 7 days ago. A file too old for a history to tell whether it
	// was loaded is left out even so, unless the Copy has LoadUncertainFiles.
	ModifiedAfter time.Time
}

// Refresh lists the stage and queues the files that neither this pipe nor bulk
// COPY has loaded, those that were there before the pipe too. It returns their paths.
func (p *Pipe) Refresh(ctx context.Context, r Refresh) (queued []string, err error) {
	v, err := p.fileView(ctx)
	if err != nil {
		return nil, err
	}
	files, err := v.unloaded(ctx, r)
	if err != nil {
		return nil, p.wrap(err)
	}
	in := catalog.Intake{Chosen: true, Refresh: true}
	for _, file := range files {
		in.Arrivals, queued = append(in.Arrivals, catalog.Arrival{Path: file.Path, Listed: file.Version}), append(queued, file.Path)
	}
	err = v.enqueue(ctx, in)
	if err == nil && r.Prefix == "" && !v.lists() {
		err = v.record(ctx, catalog.Collecting, nil) // it has made up for lost events
	}
	if err != nil {
		return nil, p.wrap(err)
	}
	return queued, nil
}

// recent lists the files that a refresh covers.
func (v *view) recent(ctx context.Context, r Refresh) (files []stage.File, err error) {
	root, since := access.RootOf(v.from.URL()), v.lake.Now().Add(-refreshSpan)
	for file, err := range v.from.List(ctx, v.Prefix+r.Prefix) {
		if err != nil {
			return nil, err
		}
		if !v.takes(file.Path) {
			continue
		}
		isRecent := !file.Modified.Before(r.ModifiedAfter)
		if r.ModifiedAfter.IsZero() {
			if isRecent, err = root.ArrivedSince(file, since); err != nil {
				return nil, fmt.Errorf("find the age of %q: %w", file.Path, err)
			}
		}
		if isRecent {
			files = append(files, file)
		}
	}
	return files, nil
}

func (v *view) unloaded(ctx context.Context, r Refresh) (unloaded []stage.File, err error) {
	for _, resolve := range []func(context.Context) error{v.openTable, v.openStage, v.resolveCopyIfRunning} {
		if err := resolve(ctx); err != nil {
			return nil, err
		}
	}
	files, err := v.recent(ctx, r)
	if err != nil {
		return nil, err
	}
	own, err := v.metadata(v.rules()).Check(ctx, v.from, v.identity, files...)
	if err != nil {
		return nil, err
	}
	bulk, err := v.bulkMetadata().Check(ctx, v.from, v.bound.identity(), files...)
	if err != nil {
		return nil, err
	}
	known, err := v.lake.Catalog.Known(ctx, v.state.Pipe, pathsOf(files))
	if err != nil {
		return nil, err
	}
	allows := func(verdict loadmeta.Verdict) bool {
		return verdict.Skip == "" || verdict.Skip == loadmeta.Uncertain && v.LoadUncertainFiles
	}
	for i, file := range files {
		if err := errors.Join(own[i].Err, bulk[i].Err); err != nil {
			return nil, err
		}
		if k := known[file.Path]; allows(own[i]) && (allows(bulk[i]) || isOfAPipe(bulk[i])) && (k.Digest == "" || k.Version != file.Version) {
			unloaded = append(unloaded, file)
		}
	}
	return unloaded, nil
}

// isOfAPipe reports whether bulk COPY knows a file only because a pipe loaded
// it, which does not bind a pipe that has been replaced.
func isOfAPipe(v loadmeta.Verdict) bool { return v.Previous != nil && v.Previous.Pipe != "" }

func pathsOf(files []stage.File) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}
