package pipe

import (
	"cmp"
	"context"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// Refresh narrows [Pipe.Refresh]. The zero value is the default.
type Refresh struct {
	_ struct{} // literals must name their fields, so that there can be more

	// Prefix is appended to the Copy's.
	Prefix string
	// ModifiedAfter leaves out older files. The default is 7 days ago. A file too
	// old for a history to tell whether it was loaded is left out even so,
	// unless the Copy has LoadUncertainFiles.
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

func (v *view) unloaded(ctx context.Context, r Refresh) (unloaded []stage.File, err error) {
	for _, resolve := range []func(context.Context) error{v.openTable, v.openStage, v.resolveCopyIfRunning} {
		if err := resolve(ctx); err != nil {
			return nil, err
		}
	}
	if r.ModifiedAfter.IsZero() {
		r.ModifiedAfter = v.lake.Now().Add(-refreshSpan)
	}
	var files []stage.File
	var paths []string
	for file, err := range v.from.List(ctx, v.Prefix+r.Prefix) {
		if err != nil {
			return nil, err
		}
		if v.takes(file.Path) && !file.Modified.Before(r.ModifiedAfter) {
			files, paths = append(files, file), append(paths, file.Path)
		}
	}
	own, ownErr := v.metadata(v.rules()).Check(ctx, v.from, v.identity, files...)
	bulk, bulkErr := v.bulkMetadata().Check(ctx, v.from, v.bound.identity(), files...)
	known, knownErr := v.lake.Catalog.Known(ctx, v.state.Pipe, paths)
	if err := cmp.Or(ownErr, bulkErr, knownErr); err != nil {
		return nil, err
	}
	allows := func(verdict loadmeta.Verdict) bool {
		return verdict.Skip == "" || verdict.Skip == loadmeta.Uncertain && v.LoadUncertainFiles
	}
	for i, file := range files {
		if err := cmp.Or(own[i].Err, bulk[i].Err); err != nil {
			return nil, err
		}
		if k := known[file.Path]; allows(own[i]) && allows(bulk[i]) && (k.Digest == "" || k.Version != file.Version) {
			unloaded = append(unloaded, file)
		}
	}
	return unloaded, nil
}
