package statement

import (
	"context"

	"github.com/penstock/penstock/internal/expr"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/query"
	"github.com/penstock/penstock/internal/types"
)

// stageSource consumes @stage/path, with any (FILE_FORMAT => name, PATTERN => '...'), which may follow its alias.
func (p queryParser) stageSource() parsedSource {
	s, written := p.s, copySource{from: p.s.parseLocation(p.Parser)}
	var name []string
	if p.PeekAt(3).Is("=>") && p.PeekAt(1).Is("(") || p.Is("AS") && p.PeekAt(4).Is("=>") {
		name = []string{p.alias()}
	}
	written.parseArguments(p.Parser)
	return func(ctx context.Context, _ *expansion) (source query.Source, err error) {
		o := &options{list: written.arguments}
		for i, given := range o.list {
			if o.take(given.name) != &o.list[i] {
				return source, given.Errorf(expr.CodeOption, "the option %s is given twice", given.name)
			}
		}
		formatName := o.text("FILE_FORMAT", "")
		files, err := s.selectFiles(ctx, written.from, o)
		if err != nil {
			return source, err
		}
		in := load.Inspection{Lake: s.lake, From: files.Stage, Files: files.data(ctx), Location: s.zone}
		if in.Format, err = s.formatAt(ctx, written.from, formatName); err != nil {
			return source, err
		}
		source.Name, source.Hidden, source.Read = name, in.Column, func(used []types.Column) (query.Batches, error) { return in.Read(ctx, used) }
		source.Columns, err = in.Columns()
		return source, err
	}
}
