package load

import (
	"context"
	"sync"

	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// habitsOf returns the parse.Source.Habits that the files of one load share.
func (p *Plan) habitsOf(ctx context.Context, from stage.Backend, files []File) func() (parse.Habits, error) {
	if len(files) < 2 {
		return nil
	}
	return sync.OnceValues(func() (all parse.Habits, err error) {
		for i := range files {
			f := files[i].File // and not the Digest, which a job may be writing
			habits, err := p.readHabits(ctx, from, f)
			// A file that the load will skip has no say.
			if err != nil && (ctx.Err() != nil || ReasonToSkip(err) == loadmeta.Unreadable && !p.spec.IsolateFaults) {
				return all, inFile(f.Path, err)
			}
			all.Add(habits)
		}
		return all, nil
	})
}

func (p *Plan) readHabits(ctx context.Context, from stage.Backend, file stage.File) (parse.Habits, error) {
	source, err := p.openStaged(ctx, from, file)
	if err != nil {
		return parse.Habits{}, err
	}
	defer func() { _ = source.Close() }() // nothing was written, so nothing can be lost
	return p.parser.Habits(ctx, parse.Source{Name: file.Path, ReaderAt: source, Size: file.Size})
}
