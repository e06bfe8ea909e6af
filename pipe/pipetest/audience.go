package pipetest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/hidden"
	"github.com/penstock/penstock/pipe"
)

// listener is an auto-ingest pipe. In production an event is taken at once, by
// the pipes of that moment. Here it waits for a Drain, so it must remember them.
type listener struct {
	pipe    *pipe.Pipe
	source  string
	root    string // its stage's URL; empty if the stage was dropped or moved
	prefix  string
	options pipe.Options
}

func listeners(ctx context.Context, db *penstock.DB) (all []listener, err error) {
	names, err := db.Pipes(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		switch l, err := describe(ctx, db, name); {
		case errors.Is(err, penstock.ErrNotFound): // it has just been dropped
		case err != nil:
			return nil, err
		case l.source != "":
			all = append(all, l)
		}
	}
	return all, nil
}

func describe(ctx context.Context, db *penstock.DB, name string) (listener, error) {
	p, err := db.Pipe(ctx, name)
	if err != nil {
		return listener{}, err
	}
	c, options, err := p.Definition(ctx)
	if err != nil || !options.AutoIngest {
		return listener{}, err
	}
	status, err := p.Status(ctx)
	if err != nil {
		return listener{}, err
	}
	l := listener{pipe: p, source: status.EventSource, prefix: c.Prefix, options: options}
	if s, err := db.Stage(ctx, cmp.Or(c.From, "%"+c.Into)); err == nil && status.State != pipe.StoppedStageAltered {
		l.root = access.NormalizeScheme(s.URL())
	}
	return l, nil
}

// audienceOf leaves a pipe that has lost its stage to judge the event itself.
func audienceOf(all []listener, source, url string) []listener {
	return slices.DeleteFunc(slices.Clone(all), func(l listener) bool {
		return l.source != source || l.root != "" && !strings.HasPrefix(url, l.root+l.prefix)
	})
}

func hasNewcomer(now, then []listener) bool {
	return slices.ContainsFunc(now, func(l listener) bool {
		return !slices.ContainsFunc(then, func(old listener) bool { return old.pipe.Name() == l.pipe.Name() })
	})
}

// insert queues a file as its event would have.
func (l listener) insert(ctx context.Context, url string) error {
	path := strings.TrimPrefix(url, l.root)
	// InsertFiles would take even a hidden file.
	if l.root == "" || !strings.HasPrefix(path, l.prefix) || !l.options.IncludeHidden && hidden.Is(l.prefix, path) {
		return nil
	}
	if _, err := l.pipe.InsertFiles(ctx, path); !errors.Is(err, penstock.ErrNotFound) {
		return err
	}
	return nil
}
