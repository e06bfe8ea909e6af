package pipe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/hidden"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/loadmeta"
)

// pipeSnapshot is a stored pipe as of one moment, for one step of work. It holds
// only the names of the pipe's table and stage, which resolve.go looks up.
type pipeSnapshot struct {
	engine   *engine
	lake     *lake.Lake
	activity *activity // nil while the pipe is being defined

	state    catalog.PipeState
	copy     Copy
	compiled compiledOptions
	options  Options
}

// newDraft returns the snapshot of a pipe that is not stored yet.
func (e *engine) newDraft(s settings) (*pipeSnapshot, error) {
	draft := &pipeSnapshot{engine: e, lake: e.lake, options: s.Options}
	if err := draft.setCopy(s.Copy); err != nil {
		return nil, err
	}
	return draft, nil
}

func (p *Pipe) snapshot(ctx context.Context) (*pipeSnapshot, error) {
	state, err := p.engine.lake.Catalog.PipeState(ctx, p.stored)
	if err != nil {
		return nil, err
	}
	stored, err := decodeSettings(state.Pipe)
	if err != nil {
		return nil, err
	}
	s, err := p.engine.newDraft(stored)
	if err != nil {
		return nil, err
	}
	s.state = state
	s.activity = p.activity
	return s, nil
}

// fileSnapshot is snapshot for work that only a pipe of files can do.
func (p *Pipe) fileSnapshot(ctx context.Context) (*pipeSnapshot, error) {
	s, err := p.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if s.copy.isStreaming() {
		return nil, p.wrap(errors.New("it is a streaming pipe, which has no files: its rows come from channels that name it in their options"))
	}
	return s, nil
}

// setCopy changes nothing if the Copy is wrong.
func (s *pipeSnapshot) setCopy(c Copy) error {
	compiled, err := c.compile()
	if err != nil {
		return err
	}
	s.copy = c
	s.compiled = compiled
	return nil
}

func (s *pipeSnapshot) name() string { return s.state.Name.String() }

func (s *pipeSnapshot) settings() settings { return settings{Copy: s.copy, Options: s.options} }

func (s *pipeSnapshot) isPaused() bool { return !s.state.PausedAt.IsZero() }

func (s *pipeSnapshot) isStale() bool {
	return s.isPaused() && s.lake.Now().Sub(s.state.PausedAt) > staleAfter
}

// identity is what makes two files the same file to the pipe.
func (s *pipeSnapshot) identity() loadmeta.Identity {
	switch {
	case s.copy.DedupByContent:
		return loadmeta.ByContent
	case s.options.EveryVersion, s.options.ReplaceRows:
		return loadmeta.ByPathAndContent
	default:
		return loadmeta.ByPath
	}
}

// listsStage reports whether the pipe lists its stage by itself, and so must know
// each file for as long as the file is there.
func (s *pipeSnapshot) listsStage() bool { return listsStage(s.state.Definition, s.options) }

func listsStage(d catalog.PipeDefinition, o Options) bool {
	return d.Watch || o.Poll > 0 || o.Reconcile > 0
}

// catchesUp reports whether only a listing finds the files that arrived while no process ran.
func (s *pipeSnapshot) catchesUp() bool {
	return s.state.Definition.Watch || s.options.Poll > 0
}

// matches reports whether a path has the prefix and fits the pattern.
func (s *pipeSnapshot) matches(path string) bool {
	rest, hasPrefix := strings.CutPrefix(path, s.copy.Prefix)
	if !hasPrefix {
		return false
	}
	pattern := s.compiled.pattern
	return pattern == nil || pattern.MatchString(strings.TrimPrefix(rest, "/"))
}

// accepts reports whether a file that was not asked for by name is for the pipe.
func (s *pipeSnapshot) accepts(path string) bool {
	if path == "" || isFolder(path) || !s.matches(path) {
		return false
	}
	return s.options.IncludeHidden || !hidden.Is(s.copy.Prefix, path)
}

func isFolder(path string) bool { return strings.HasSuffix(path, "/") }

// expiryAt returns the time before which records did not count, as of a given moment.
func (s *pipeSnapshot) expiryAt(moment time.Time) time.Time {
	return lake.Expiry(moment, s.options.LoadRetention)
}

// rules say which of the pipe's records count now.
func (s *pipeSnapshot) rules() lake.Rules { return s.rulesAt(s.lake.Now()) }

func (s *pipeSnapshot) rulesAt(moment time.Time) lake.Rules {
	return lake.Rules{Expiry: s.expiryAt(moment), Replaces: s.options.ReplaceRows}
}

// metadata returns the pipe's load metadata under fixed rules. peers may be nil.
func (s *pipeSnapshot) metadata(rules lake.Rules, peers peerFinder) *loadmeta.LoadMetadata {
	fixed := func(context.Context) (lake.Rules, error) { return rules, nil }
	return ledgers.NewForPipe(s.lake, s.state.Pipe, fixed, peers)
}

func (s *pipeSnapshot) enqueue(ctx context.Context, in catalog.Intake) error {
	defer s.activity.changed.Fire()
	if _, err := s.lake.Catalog.Enqueue(ctx, s.state.Pipe, in, s.lake.Now()); err != nil {
		return fmt.Errorf("queue files: %w", err)
	}
	return nil
}

// readQueue returns up to n entries after a place in the queue.
func (s *pipeSnapshot) readQueue(ctx context.Context, after int64, n int) ([]catalog.QueueEntry, error) {
	entries, err := s.lake.Catalog.Queue(ctx, s.state.Pipe, after, n)
	if err != nil {
		return nil, fmt.Errorf("read the queue: %w", err)
	}
	return entries, nil
}

// pendingPaths returns those of the paths that are queued, and not reported as missing.
// A commit moves a file from the queue to the history, so a caller that reads
// both must read the queue first.
func (s *pipeSnapshot) pendingPaths(ctx context.Context, paths []string) (map[string]bool, error) {
	entries, err := s.lake.Catalog.Queued(ctx, s.state.Pipe, paths)
	if err != nil {
		return nil, fmt.Errorf("read the queue: %w", err)
	}
	pending := map[string]bool{}
	for _, entry := range entries {
		if !entry.Missing {
			pending[entry.Path] = true
		}
	}
	return pending, nil
}

// knownFiles returns, by path, those of the files that the pipe knows.
func (s *pipeSnapshot) knownFiles(ctx context.Context, paths []string) (map[string]catalog.KnownFile, error) {
	known, err := s.lake.Catalog.Known(ctx, s.state.Pipe, paths)
	if err != nil {
		return nil, fmt.Errorf("read the known files: %w", err)
	}
	return known, nil
}

// latestRecords returns, by path, the last of each file's records that counts.
func (s *pipeSnapshot) latestRecords(ctx context.Context, paths []string, counts func(*catalog.Record) bool) (map[string]*catalog.Record, error) {
	_, records, err := s.lake.Catalog.RecordsByName(ctx, s.state.Ledger(), paths)
	if err != nil {
		return nil, fmt.Errorf("read the history: %w", err)
	}
	latest := make(map[string]*catalog.Record, len(paths))
	for i := range records {
		record := &records[i]
		if !counts(record) {
			continue
		}
		if other := latest[record.Path]; other == nil || other.Key.Seq < record.Key.Seq {
			latest[record.Path] = record
		}
	}
	return latest, nil
}

func anyRecord(*catalog.Record) bool { return true }

// hasExpired goes by the file's own time too, as the load metadata does.
func hasExpired(r *catalog.Record, expiry time.Time) bool {
	return r.Time.Before(expiry) && r.Modified.Before(expiry)
}
