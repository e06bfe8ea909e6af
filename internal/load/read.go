package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/digest"
	"github.com/penstock/penstock/internal/localfile"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// ErrBeingWritten is why a file that a writer has open is neither loaded nor purged.
var ErrBeingWritten = errors.New(string(loadmeta.BeingWritten))

// File is one version of a staged file that is to be read.
type File struct {
	stage.File
	RealURL string // without symbolic links; empty if it has none
	Digest  string // empty if it is not known yet
	Earlier Earlier
	fault   error // that its storage had when it was surveyed
}

// Earlier is a version of a file that was loaded, and that the file has only
// grown from. It is zero if the whole file is to load.
type Earlier struct {
	Size      int64
	HadErrors bool
	records   int64 // which the load that reads the file counts
}

// EarlierOf returns the version that a verdict found the file to have grown from.
func EarlierOf(v loadmeta.Verdict) Earlier {
	if v.GrownFrom == nil {
		return Earlier{}
	}
	return Earlier{Size: v.GrownFrom.Size, HadErrors: v.GrownFrom.ErrorsSeen > 0}
}

func (p *Plan) readAhead(ctx context.Context, from *stage.Stage, files ...File) (_ stage.Backend, stop func()) {
	if _, isRemote := from.Backend().(stage.Remote); !isRemote {
		return from.Backend(), func() {} // which spares a copy of a long list
	}
	staged := make([]stage.File, len(files))
	for i, f := range files {
		staged[i] = f.File
	}
	return ahead.Read(ctx, from.Backend(), p.lake.Budget, staged...)
}

// reading is a file being turned into whole rows of the table.
type reading struct {
	plan   *Plan
	from   stage.Backend
	file   File
	source stage.Reader
	bytes  *digest.Reader
	stream *completion
	header string // as parse.Source has it
}

// openStaged refuses to load a file that a writer is known to have open. A writer
// that comes later changes the version, which fails the read.
func (p *Plan) openStaged(ctx context.Context, from stage.Backend, file stage.File) (stage.Reader, error) {
	source, err := from.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	if !p.spec.ReadsOpenFiles && localfile.KnownOpen(source) {
		return nil, withCleanUp(ErrBeingWritten, source.Close())
	}
	return source, nil
}

// peers is what a file's parser knows of the other files of its load, as parse.Source has it.
type peers struct {
	turn   <-chan struct{}
	habits func() (parse.Habits, error)
}

func (p *Plan) open(ctx context.Context, from stage.Backend, file File, share *budget.Share, peers peers) (r *reading, err error) {
	if file.fault != nil {
		return nil, file.fault
	}
	r = &reading{plan: p, from: from, file: file}
	if file.Digest == "" && p.needsContentKey() {
		r.file.Digest, err = digest.Of(ctx, from, file.File)
		if err != nil {
			return nil, err
		}
	}
	fills, err := p.fillsFor(r.file)
	if err != nil {
		return nil, err
	}
	r.source, err = p.openStaged(ctx, from, file.File)
	if err != nil {
		return nil, err
	}
	r.bytes = digest.NewReader(r.source, file.Size)
	source := parse.Source{
		Name: file.Path, ReaderAt: r.bytes, Size: file.Size, Turn: peers.turn, Habits: peers.habits, Fallbacks: fills.fallbacks, Header: &r.header,
	}
	if file.Earlier.Size > 0 {
		r.stream = p.completing(ctx, p.openGrown(ctx, source, file.Earlier, share), fills)
	} else {
		r.stream = p.completing(ctx, p.parser.Open(ctx, source, share), fills)
	}
	return r, nil
}

// detected returns what format.Auto chose for a stream, or nil.
func detected(stream parse.Stream) format.Format {
	if auto, ok := stream.(interface{ Detected() format.Format }); ok {
		return auto.Detected()
	}
	return nil
}

// next returns the next block, or nil at the end. unread is a fault of the data
// that ends the file early.
func (r *reading) next() (block *parse.Block, unread *parse.Reject, err error) {
	block, err = r.stream.Next()
	if err == nil {
		return block, nil, nil
	}
	if unread, ok := errors.AsType[*parse.Reject](err); ok || err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		return nil, unread, nil
	}
	return nil, nil, err
}

// earlierRecords returns how many records were passed over because the file has only grown.
func (r *reading) earlierRecords() int64 {
	if grown, ok := r.stream.Stream.(*newRecords); ok {
		return grown.dropped
	}
	return 0
}

// sum returns the digest of the file, once parsing has gone as far as it can.
func (r *reading) sum() (string, error) {
	r.stream.Close()
	sum, err := r.bytes.Sum()
	if err == nil && r.file.Digest != "" && r.file.Digest != sum {
		err = stage.ErrChanged
	}
	return sum, err
}

// stillThere tells a bad file from one that looked bad because it was being written.
func (r *reading) stillThere(ctx context.Context) error {
	now, err := r.from.Stat(ctx, r.file.Path)
	if err == nil && now.Version != r.file.Version {
		return stage.ErrChanged
	}
	return err
}

func (r *reading) close() {
	r.stream.Close()
	_ = r.source.Close() // nothing was written, so nothing can be lost
}

// sourceError marks an error as the staged file's, and not a data file's.
type sourceError struct{ error }

func (e sourceError) Unwrap() error { return e.error }

// inFile names the file in an error that does not name it yet.
func inFile(path string, err error) error {
	if err == nil || strings.Contains(err.Error(), strconv.Quote(path)) {
		return err
	}
	return fmt.Errorf("file %q: %w", path, err)
}

// ReasonToSkip classifies an error in reading a staged file.
func ReasonToSkip(err error) loadmeta.Reason {
	switch {
	case errors.Is(err, stage.ErrNotFound):
		return loadmeta.Vanished
	case errors.Is(err, stage.ErrChanged):
		return loadmeta.Changed
	case errors.Is(err, ErrBeingWritten):
		return loadmeta.BeingWritten
	default:
		return loadmeta.Unreadable
	}
}

// Visit reads a file without loading it. It hands each block to visit, which
// owns the block's Batch, until that returns false. A fault that leaves the
// rest unread comes as a last block with just that reject.
func (p *Plan) Visit(ctx context.Context, from *stage.Stage, file File, visit func(*parse.Block) bool) error {
	share, err := p.lake.Budget.Reserve(ctx, parseReserve)
	if err != nil {
		return err
	}
	defer share.Close()
	return p.visit(ctx, from, file, share, visit)
}

func (p *Plan) visit(ctx context.Context, from *stage.Stage, file File, share *budget.Share, visit func(*parse.Block) bool) error {
	source, stop := p.readAhead(ctx, from, file)
	defer stop()
	r, err := p.open(ctx, source, file, share, peers{})
	if errors.Is(err, ErrBeingWritten) {
		return nil // a load would skip it
	}
	if err != nil {
		return inFile(file.Path, err)
	}
	defer r.close()
	r.stream.markAsTrial()
	for {
		block, unread, err := r.next()
		if unread != nil {
			visit(&parse.Block{Rejects: []parse.Reject{*unread}})
		}
		if err != nil || block == nil || !visit(block) {
			return inFile(file.Path, err)
		}
	}
}
