package crash

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table"
)

// start is real, since a sweep compares the clock with the times of files.
var start = time.Now()

// program is a user of the lake in a folder's "lake".
type program struct {
	*penstock.DB
	dir     string
	options penstock.Options
	elapsed atomic.Int64
	// restored says that the folder is a copy. Its files have new versions, which a purge must spare.
	restored bool
}

func (p *program) open(ctx context.Context) (err error) {
	if p.DB == nil {
		p.options.Now = func() time.Time { return start.Add(time.Duration(p.elapsed.Load())) }
		p.DB, err = penstock.Open(ctx, filepath.Join(p.dir, "lake"), &p.options)
	}
	return err
}

func (p *program) close() (err error) {
	if p.DB != nil {
		err, p.DB = p.Close(), nil
	}
	return err
}

// state is what a program can see of the lake.
type state struct {
	Objects                 int
	Staged, Rows, Token     string
	Files, Rejects, Pending int
	// Keyed has the rows of the keyed table, and Unread the changes that its consumer has before it.
	Keyed, Unread string
}

func (p *program) look(ctx context.Context) (s state, err error) {
	if err := p.open(ctx); err != nil {
		return s, err
	}
	for _, part := range []func(context.Context, *state) error{p.lookAtTable, p.lookAtStage, p.lookAtPipe} {
		if err := part(ctx, &s); errors.Is(err, penstock.ErrNotFound) {
			break
		} else if err != nil {
			return s, err
		}
		s.Objects++
	}
	err = p.lookAtKeyed(ctx, &s)
	return s, err
}

func (p *program) lookAtTable(ctx context.Context, s *state) error {
	t, err := p.Table(ctx, "t")
	if err != nil {
		return err
	}
	files, errFiles := t.Files(ctx)
	channels, err := p.Channels(ctx, t)
	if err = errors.Join(err, errFiles); len(channels) > 0 {
		s.Token = channels[0].OffsetToken
	}
	for _, fault := range p.LoadMetadata(t).Errors(ctx, time.Time{}, time.Time{}) {
		s.Rejects, err = s.Rejects+1, errors.Join(err, fault)
	}
	for _, fault := range p.LoadMetadata(t).StreamRejects(ctx, time.Time{}, time.Time{}) {
		s.Rejects, err = s.Rejects+1, errors.Join(err, fault)
	}
	rows, errRows := rowsOf(ctx, t, "id")
	s.Rows, s.Files = rows, len(files)
	return errors.Join(err, errRows)
}

func rowsOf(ctx context.Context, t *table.Table, columns ...string) (string, error) {
	scan, err := t.Scan(ctx, columns...)
	if err != nil {
		return "", err
	}
	defer scan.Release()
	var rows []string
	for scan.Next() {
		rows = append(rows, laketest.Render(scan.Record())...)
	}
	return strings.Join(rows, " "), scan.Err()
}

func (p *program) lookAtStage(ctx context.Context, s *state) error {
	in, err := p.Stage(ctx, "in")
	if err != nil {
		return err
	}
	for file, err := range in.List(ctx, "") {
		if err != nil {
			return err
		}
		s.Staged += file.Path + " "
	}
	return nil
}

func (p *program) lookAtPipe(ctx context.Context, s *state) error {
	found, err := p.Pipe(ctx, "p")
	if err != nil {
		return err
	}
	status, err := found.Status(ctx)
	s.Pending = int(status.Pending)
	return err
}

// expect ends the test unless the lake is in one of the states.
func (p *program) expect(t *testing.T, when string, allowed ...state) {
	t.Helper()
	s, err := p.look(t.Context())
	if err != nil || !slices.Contains(allowed, s) {
		t.Fatalf("%s, the lake is %+v (error: %v)\nwant one of %+v", when, s, err, allowed)
	}
}

// expectSound ends the test unless a later sweep leaves every file that the catalog has, and no other.
func (p *program) expectSound(t *testing.T, when string) {
	t.Helper()
	p.elapsed.Store(int64(4 * time.Hour))
	laketest.AgeTemporaryFiles(t, p.dir, 4*time.Hour)
	err := p.Sweep(t.Context())
	v, errVerify := p.Verify(t.Context())
	if err := errors.Join(err, errVerify); err != nil || len(v.Problems) > 0 {
		t.Fatalf("%s, a sweep leaves %+v (error: %v)", when, v, err)
	}
}

func opens(i int) bool { return script[i].name == opening || script[i].name == reopening }

// eachStep runs a test for each step, which gets as many copies as it likes of the folder before that step.
func eachStep(t *testing.T, test func(t *testing.T, i int, before func(*testing.T) string)) {
	p := &program{dir: t.TempDir()}
	for i, s := range script {
		template := copyOf(t, p.dir)
		if !s.usual {
			t.Run(s.name, func(t *testing.T) {
				t.Parallel()
				test(t, i, func(t *testing.T) string { return copyOf(t, template) })
			})
		}
		laketest.Check(t, errors.Join(p.open(t.Context()), s.do(t.Context(), p)))
		p.expect(t, "with no fault in "+s.name, finalState(i))
		laketest.Check(t, p.close())
	}
}

func copyOf(t *testing.T, dir string) string {
	copied := t.TempDir()
	laketest.Check(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

// stride is how far a test goes from one call that it breaks to the next.
func stride() int {
	if testing.Short() {
		return 7
	}
	return 1
}
