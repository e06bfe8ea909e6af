package statement

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// Reader tells loads what the definitions that statements have stored mean now. No
// setting of this process bears on that: strict mode and the allowed folders were
// checked when the statements ran.
type Reader struct{ lake *lake.Lake }

// NewReader returns the reader of a lake's definitions.
func NewReader(l *lake.Lake) Reader { return Reader{l} }

func (r Reader) session() *Session {
	s := NewSession(nil, r.lake, nil, Config{trustsPaths: true})
	s.now = r.lake.Now()
	return s
}

// BindPipe reads a pipe's COPY as the session that made it did. A pipe that no
// statement made keeps its Copy. An error comes with the state that it causes.
func (r Reader) BindPipe(ctx context.Context, stored catalog.Pipe, first pipe.Copy) (pipe.Copy, pipe.State, error) {
	properties := stored.Definition.Properties
	if properties[pipeText] == "" {
		return first, pipe.Running, nil
	}
	s := r.session().besidePipe(stored.Name)
	if name := properties[pipeIntegration]; name != "" {
		pipes := pipeStatements{s}
		if err := pipes.requireQueue(ctx, pipeIntegration, name); err != nil {
			return first, pipe.StoppedEventSourceMissing, err
		}
	}
	c, err := s.bindPipeText(ctx, properties[pipeText], first.TimeZone)
	switch {
	case errors.Is(err, stage.ErrDenied):
		return first, pipe.StalledPermission, err
	case errors.Is(err, catalog.ErrNotFound):
		return first, pipe.StoppedFormatDropped, err
	case err != nil:
		return first, pipe.StalledCompilation, err
	}
	// How a local path divides into these depends on what was on the disk at first.
	c.From, c.Prefix = first.From, first.Prefix
	return c, pipe.Running, nil
}

func (s *Session) bindPipeText(ctx context.Context, text, zone string) (c pipe.Copy, err error) {
	if s.zone, err = time.LoadLocation(zone); err != nil {
		return c, err
	}
	p := parserAt(text)
	bind := s.parseCopyInto(p)
	if p.ExpectEnd(); p.Err() != nil {
		return c, p.Err()
	}
	return bind(ctx)
}

// DefaultFormat returns the FILE_FORMAT of a Copy's stage, else that of its table, else nil.
func (r Reader) DefaultFormat(ctx context.Context, c pipe.Copy) (format.Format, error) {
	s := r.session()
	from := cmp.Or(strings.TrimPrefix(c.From, "@"), "%"+c.Into)
	for _, name := range []string{from, "%" + c.Into} {
		if name == "%" {
			continue // a schema is inferred with no table
		}
		defaults, _, err := s.storedDefaults(ctx, location{stage: name})
		if catalog.IsReadFailure(err) {
			return nil, err
		}
		// A name that is wrong is the load's to report, and inference needs no table.
		if err != nil || defaults.format == nil {
			continue
		}
		f, err := s.formatIn(ctx, defaults.format)
		if err != nil {
			return nil, err
		}
		return f.format, nil
	}
	return nil, nil
}
