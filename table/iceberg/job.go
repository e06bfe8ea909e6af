package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
)

// job brings one table's publication up to date, a step at a time. A version is made so:
//
//  1. Pin the table's files, and write manifests under names of their own.
//  2. Store the new state as pending, if the stored one is still that which was read.
//     This decides between publishers that race.
//  3. Show it to readers, if they see the version before. Anyone may do that, again
//     and again, which is how the work of a dead publisher is finished.
//  4. Store it as published, and only then unpin and delete what it no longer needs.
type job struct {
	Publisher
	lake   *lake.Lake
	folder folder

	stored catalog.Publication
	state  state
	// goal is the table as the job first saw it. Later commits may wait.
	goal *catalog.TableState
	// shownAt is where the job last showed a version.
	shownAt address
	// force is set until the job has stored a version that overrides foreign writes.
	force bool
	// forgetBefore is set by an erasure. The snapshots from before that commit expire, whatever their retention.
	forgetBefore int64
}

// target is where readers look for a table's current version.
type target interface {
	// show makes a pending state the current version, unless it is that already.
	show(ctx context.Context, s *state) error
	// check returns ErrForeignWrite unless a published state is the current version.
	// The names are those of the files in the table's folder of metadata.
	check(ctx context.Context, s *state, names []string) (view, error)
	// latest returns the highest version that anyone has used.
	latest(ctx context.Context, names []string) (int64, error)
	// remove leaves the files in the table's folder alone.
	remove(ctx context.Context) error
}

// view is what readers see.
type view struct {
	metadataLocation string
	// outdated are the names of metadata files that the target made, and is done with.
	outdated []string
}

// errAgain ends a step after which there is more to do. It is a conflict, since the
// publication is no longer as the step read it, and so the next step must read it again.
var errAgain = fmt.Errorf("%w: the publication has moved on", catalog.ErrConflict)

func newJob(p Publisher, l *lake.Lake, tableID string) *job {
	return &job{Publisher: p, lake: l, folder: newFolder(l, tableID), stored: catalog.Publication{TableID: tableID}}
}

func (j *job) publish(ctx context.Context, force bool) (result lake.Publication, err error) {
	if err := j.load(ctx); err != nil {
		return lake.Publication{}, err
	}
	j.goal = j.stored.Table
	j.force = force
	err = catalog.RetryOnConflict(func() (err error) {
		result, err = j.step(ctx)
		if err != nil {
			return j.reloadAfter(ctx, err)
		}
		return nil
	})
	return result, err
}

// reloadAfter reads the publication again after a step has ended with an error. It
// returns a conflict if another step should follow.
func (j *job) reloadAfter(ctx context.Context, stepErr error) error {
	revision := j.stored.Revision
	err := j.load(ctx)
	switch {
	case err != nil && errors.Is(stepErr, catalog.ErrConflict):
		return err // the step itself met no failure
	case err != nil:
		return errors.Join(stepErr, err)
	case j.stored.Revision != revision:
		return errAgain // what looks like a failure is none, if another publisher has been at work
	default:
		return stepErr
	}
}

func (j *job) load(ctx context.Context) error {
	stored, err := j.lake.Catalog.Publication(ctx, j.stored.TableID)
	if err != nil {
		return err
	}
	return j.use(stored)
}

func (j *job) use(stored catalog.Publication) (err error) {
	j.stored = stored
	j.state = state{}
	if stored.Revision > 0 {
		j.state, err = decodeState(stored.State)
	}
	j.state.forgetBefore = j.forgetBefore
	return err
}

// recordOutcome stores why publishing failed, for table.Table.PublishStatus in any process,
// or clears an earlier failure. It returns the failure, and any of its own.
func (j *job) recordOutcome(ctx context.Context, failure error) error {
	_, isOfThisProcess := errors.AsType[processError](failure)
	switch {
	case failure == nil && j.stored.Fault.Message == "":
		return nil
	case failure == nil:
		return j.lake.Catalog.ClearPublicationFault(ctx, j.stored.TableID)
	case isOfThisProcess, ctx.Err() != nil, failure.Error() == j.stored.Fault.Message:
		return failure
	}
	fault := catalog.PublicationFault{Message: failure.Error(), Time: j.lake.Now()}
	if err := j.lake.Catalog.RaisePublicationFault(ctx, j.stored.TableID, fault); err != nil {
		return errors.Join(failure, err)
	}
	return failure
}

// save stores the state. Once it is published, files that no snapshot has are unpinned.
func (j *job) save(ctx context.Context) (err error) {
	j.stored.State, err = json.Marshal(j.state)
	if err != nil {
		return err
	}
	switch j.state.Phase {
	case unpublished:
		return j.lake.Catalog.ClosePublication(ctx, &j.stored)
	case published:
		return j.lake.Catalog.SavePublication(ctx, &j.stored, j.state.Snapshots[0].Seq)
	default:
		return j.lake.Catalog.SavePublication(ctx, &j.stored, 0)
	}
}

// step does the next thing that the publication needs. It returns a result only if nothing more is to be done.
func (j *job) step(ctx context.Context) (none lake.Publication, err error) {
	if err := j.takeBack(ctx); err != nil {
		return none, err
	}
	if err := j.checkProcess(); err != nil {
		return none, err
	}
	at, wanted := addressOf(j.stored.Table)
	if !wanted {
		return none, j.withdraw(ctx)
	}
	if j.isMisplaced() {
		return none, again(j.withdraw(ctx))
	}
	to, err := j.targetAt(at)
	if err != nil {
		return none, err
	}
	j.state.Address = at
	if j.force {
		return none, again(j.override(ctx, to))
	}
	if j.state.Phase == pending || j.state.Phase == forcing {
		if err := j.show(ctx, to); err != nil {
			return none, err
		}
	}
	return j.catchUp(ctx, to)
}

// override stores a version that is later than any that a foreign writer has made.
func (j *job) override(ctx context.Context, to target) error {
	names, err := j.folder.list(ctx)
	if err != nil {
		return err
	}
	latest, err := to.latest(ctx, names)
	if err != nil {
		return err
	}
	j.state.Version = max(j.state.Version, latest)
	if err := j.advance(ctx, forcing, true); err != nil {
		return err
	}
	j.force = false
	return nil
}

// show makes the pending version the one that readers see, and stores it as published.
func (j *job) show(ctx context.Context, to target) error {
	j.shownAt = j.state.Address
	if err := to.show(ctx, &j.state); err != nil {
		return err
	}
	j.state.markPublished(j.lake.Now())
	return j.save(ctx)
}

// catchUp makes a new version if one is needed, and otherwise deletes what the published version does not need.
func (j *job) catchUp(ctx context.Context, to target) (none lake.Publication, err error) {
	s := &j.state
	names, err := j.folder.list(ctx)
	if err != nil {
		return none, err
	}
	if s.Phase == unpublished {
		return none, again(j.advance(ctx, pending, true))
	}
	seen, err := to.check(ctx, s, names)
	if err != nil {
		return none, err
	}
	if j.hasLostFiles(names) || s.mayQuoteForgottenFiles() {
		return none, again(j.advance(ctx, pending, true))
	}
	isBehind := s.Seq < j.goal.Seq || s.TableVersion < j.goal.Version
	isExtended := s.extendRetention(j.Publisher)
	if isBehind || isExtended || s.expired(j.lake.Now()) > 0 {
		return none, again(j.advance(ctx, pending, false))
	}
	err = j.folder.delete(ctx, append(seen.outdated, s.unneeded(names)...)...)
	return lake.Publication{Location: s.Location, MetadataLocation: seen.metadataLocation, SnapshotID: s.head().ID}, err
}

// again returns errAgain in place of no error.
func again(err error) error {
	if err == nil {
		return errAgain
	}
	return err
}

// hasLostFiles reports whether a file that a snapshot needs is not among those names.
func (j *job) hasLostFiles(names []string) bool {
	missing := j.state.needs()
	for _, name := range names {
		delete(missing, name)
	}
	return len(missing) > 0
}

// isMisplaced reports whether the table is published where it should not be.
func (j *job) isMisplaced() bool {
	switch j.state.Phase {
	case unpublished:
		return false
	case leaving:
		return true
	default:
		at, wanted := addressOf(j.stored.Table)
		return !wanted || at != j.state.Address
	}
}

// withdraw removes the Iceberg table and its metadata, and then unpins its files.
func (j *job) withdraw(ctx context.Context) error {
	s := &j.state
	if s.Phase != leaving && j.stored.Pinned {
		// The next version may have files already, which no one can now publish.
		s.Phase = leaving
		s.Version++
		if err := j.save(ctx); err != nil {
			return err
		}
	}
	from, err := j.targetAt(s.Address)
	if err != nil {
		return err
	}
	if err := from.remove(ctx); err != nil {
		return err
	}
	names, err := j.folder.list(ctx)
	if err != nil {
		return err
	}
	now, err := j.lake.Catalog.Publication(ctx, j.stored.TableID)
	if err != nil {
		return err
	}
	if now.Revision != j.stored.Revision {
		return errAgain // another job may have finished this, and published the table anew
	}
	isLater := func(name string) bool { return j.stored.Table != nil && versionOf(name) > s.Version }
	if err := j.folder.delete(ctx, slices.DeleteFunc(names, isLater)...); err != nil {
		return err
	}
	if j.stored.Revision == 0 {
		return nil // there is no record to close
	}
	*s = state{Version: s.Version}
	return j.save(ctx)
}

// takeBack removes what this job may have shown after another had withdrawn it.
func (j *job) takeBack(ctx context.Context) error {
	if j.shownAt == j.state.Address || j.shownAt == (address{}) {
		return nil
	}
	from, err := j.targetAt(j.shownAt)
	if err != nil {
		return err
	}
	if err := from.remove(ctx); err != nil {
		return err
	}
	j.shownAt = address{}
	return nil
}

// makeWay withdraws another table that has this one's name only because it was
// dropped or renamed since it was last published.
func (j *job) makeWay(ctx context.Context, tableID string) error {
	other := newJob(j.Publisher, j.lake, tableID)
	if err := other.load(ctx); err != nil {
		return err
	}
	if !other.isMisplaced() {
		return nil
	}
	if err := other.checkProcess(); err != nil {
		return err
	}
	return again(other.withdraw(ctx))
}
