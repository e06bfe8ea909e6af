package pipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/digest"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/rejects"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/stage"
)

// replayPass is the rejects of one reject file that one plan reads. The usual file needs one pass.
type replayPass struct {
	name    string // of its first rejects' origin, for messages
	pick    func(*parse.Reject) *load.Origin
	newPlan func(catalog.TableState) (*load.Plan, error)
	pipe    *catalog.Pipe // set for the rejects of a streaming pipe
}

// rejectSorter sorts the rejects of one reject file into passes, and warns of those that no pass can try.
type rejectSorter struct {
	lake   *lake.Lake
	table  catalog.Table
	stored *catalog.Replay
	result *ReplayResult

	files   map[string]*rejectedFile // by path; nil for a file whose rejects cannot be tried
	methods map[string]*replayMethod // by stored text
}

// rejectedFile is a staged file that loaded in part.
type rejectedFile struct {
	origin    load.Origin
	method    *replayMethod
	beforeRow int64
}

type replayMethod struct {
	load.Method
	copy Copy
	spec load.Spec
}

// passKey is what the rejects of one pass have in common.
type passKey struct {
	method *replayMethod
	cure   load.Cure
}

const malformedWarning = "some rejects were not tried, since their records are malformed and no change to the table can fix that"

func (s *rejectSorter) findPasses(ctx context.Context) (passes []replayPass, err error) {
	if s.stored.From.IsOfChannels() {
		return s.findChannelPass(ctx)
	}
	s.files = map[string]*rejectedFile{}
	s.methods = map[string]*replayMethod{}
	hasPass := map[passKey]bool{}
	for batch, err := range scan.Rejects(s.lake, s.stored.From).Batches(ctx) {
		if err != nil {
			return nil, err
		}
		for row := range batch.Rows {
			reject := rejects.At(batch, row)
			if err := s.meetFile(ctx, reject.File); err != nil {
				return nil, err
			}
			key, isTried := s.keyOf(&reject)
			if isTried && !hasPass[key] {
				hasPass[key] = true
				passes = append(passes, s.newFilePass(key, reject.File))
			}
		}
	}
	return passes, nil
}

func (s *rejectSorter) keyOf(r *parse.Reject) (key passKey, isTried bool) {
	f := s.files[r.File]
	if f == nil {
		return passKey{}, false
	}
	if r.Row >= f.beforeRow {
		s.notTried(r.File, "a later load has read the file again")
		return passKey{}, false
	}
	cure := load.CureOf(r, f.method.Method, f.method.spec)
	if cure == load.NoCure {
		s.result.warn(malformedWarning)
		return passKey{}, false
	}
	return passKey{f.method, cure}, true
}

func (s *rejectSorter) notTried(path, reason string) {
	if len(s.result.Warnings) < mostReportedOfReplay {
		s.result.warn(fmt.Sprintf("the rejects of file %q were not tried: %s", path, reason))
	}
}

func (s *rejectSorter) newFilePass(key passKey, firstPath string) replayPass {
	return replayPass{
		name: fmt.Sprintf("file %q", firstPath),
		pick: func(r *parse.Reject) *load.Origin {
			if own, isTried := s.keyOf(r); !isTried || own != key {
				return nil
			}
			return &s.files[r.File].origin
		},
		newPlan: func(state catalog.TableState) (*load.Plan, error) {
			return load.NewReplayPlan(s.lake, state, key.method.spec, key.method.Method, key.cure)
		},
	}
}

// meetFile reads the recipe of a file, once.
func (s *rejectSorter) meetFile(ctx context.Context, path string) error {
	if _, isMet := s.files[path]; isMet {
		return nil
	}
	s.files[path] = nil
	stored, hasRecipe := s.stored.Recipes[path]
	if !hasRecipe {
		s.notTried(path, "the file failed as a whole, or its load kept no record of how it was read; load the file again")
		return nil
	}
	var recipe storedRecipe
	if err := catalog.Decode([]byte(stored.Body), &recipe); err != nil {
		return err
	}
	method, err := s.methodOf(recipe.Method)
	if err != nil {
		return err
	}
	f := &rejectedFile{origin: load.Origin{File: recipe.file(path), Header: recipe.Header}, method: method, beforeRow: stored.BeforeRow}
	if method.NeedsFile && stored.BeforeRow > 1 {
		err := s.findStaged(ctx, method.copy, &f.origin)
		if errors.Is(err, catalog.ErrNotFound) || errors.Is(err, stage.ErrNotFound) || errors.Is(err, stage.ErrChanged) {
			s.notTried(path, "they must be read from the staged file, which is gone or has changed")
			return nil
		}
		if err != nil {
			return fmt.Errorf("file %q: %w", path, err)
		}
	}
	s.files[path] = f
	return nil
}

func (s *rejectSorter) methodOf(text []byte) (*replayMethod, error) {
	if known := s.methods[string(text)]; known != nil {
		return known, nil
	}
	c, method, err := decodeMethod(text)
	if err != nil {
		return nil, err
	}
	compiled, err := c.compile()
	if err != nil {
		return nil, err
	}
	m := &replayMethod{Method: method, copy: c, spec: compiled.spec}
	s.methods[string(text)] = m
	return m, nil
}

// findStaged points an origin at its staged file, which must have the bytes that were loaded.
func (s *rejectSorter) findStaged(ctx context.Context, c Copy, origin *load.Origin) error {
	c.Into = s.table.Name.Full() // which may have been renamed
	from, err := findStage(ctx, s.lake, c)
	if err != nil {
		return err
	}
	staged, err := from.Backend().Stat(ctx, origin.File.Path)
	if err != nil {
		return err
	}
	sum, err := digest.Of(ctx, from.Backend(), staged)
	if err != nil {
		return err
	}
	if sum != origin.File.Digest {
		return stage.ErrChanged
	}
	staged.Modified = origin.File.Modified // as the file's other rows have it
	origin.File.File = staged
	origin.Stage = from
	return nil
}

// findChannelPass goes by the first reject, since the rejects of one commit all came through one pipe.
func (s *rejectSorter) findChannelPass(ctx context.Context) ([]replayPass, error) {
	var first rejects.Origin
	err := scan.Rejects(s.lake, s.stored.From).EachRow(ctx, func(b *column.Batch, row int) bool {
		first = rejects.OriginAt(b, row)
		return false
	})
	if err != nil {
		return nil, err
	}
	origin := &load.Origin{}
	pass := replayPass{name: "channels", pick: func(r *parse.Reject) *load.Origin {
		switch {
		case r.Record == "":
			s.result.warn("some rejects of channels were not tried, since the table had RedactRejects and their text was not kept")
			return nil
		case load.CureOf(r, load.Method{}, load.Spec{}) == load.NoCure:
			s.result.warn(malformedWarning)
			return nil
		default:
			return origin
		}
	}}
	spec := load.Spec{Match: format.Match(first.Match)}
	if first.Pipe != "" {
		pass.pipe, spec, err = s.findStreamingPipe(ctx, first.Pipe)
	}
	if catalog.IsReadFailure(err) || ctx.Err() != nil {
		return nil, errors.Join(err, context.Cause(ctx))
	}
	pass.newPlan = func(state catalog.TableState) (*load.Plan, error) {
		if err != nil {
			return nil, err // the pipe is gone, is paused or loads another table
		}
		return load.NewStreamPlan(s.lake, state, spec)
	}
	return []replayPass{pass}, nil
}

// findStreamingPipe returns the pipe that has the name now, so that a fixed pipe reads the rejects of the old.
func (s *rejectSorter) findStreamingPipe(ctx context.Context, name string) (*catalog.Pipe, load.Spec, error) {
	stored, err := lake.Find[catalog.PipeDefinition](ctx, s.lake, name)
	if err != nil {
		return nil, load.Spec{}, err
	}
	return inside{}.NewStreamSpec(ctx, s.lake, stored, s.table)
}
