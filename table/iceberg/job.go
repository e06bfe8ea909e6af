package iceberg

import (
	"context"
	"encoding/json"
	"errors"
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

// errAgain ends a step after which there is more to do.
var errAgain = errors.New("the publication has moved on")

func newJob(p Publisher, l *lake.Lake, tableID string) *job {
	return &job{Publisher: p, lake: l, folder: newFolder(l, tableID), stored: catalog.Publication{TableID: tableID}}
}

func (j *job) publish(ctx context.Context, force bool) (lake.Publication, error) {
	if err := j.load(ctx); err != nil {
		return lake.Publication{}, err
	}
	j.goal, j.force = j.stored.Table, force
	for {
		result, err := j.step(ctx)
		if err == nil {
			return result, nil
		}
		mayGoOn := errors.Is(err, errAgain) || errors.Is(err, catalog.ErrConflict)
		revision := j.stored.Revision
		loadErr := j.load(ctx)
		switch {
		case loadErr != nil && mayGoOn:
			return result, loadErr
		case loadErr != nil:
			return result, errors.Join(err, loadErr)
		case !mayGoOn && j.stored.Revision == revision:
			return result, err
		}
		// What looks like a fault is none, if another publisher has been at work.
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
	j.stored, j.state = stored, state{}
	if stored.Revision > 0 {
		j.state, err = decodeState(stored.State)
	}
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
	if j.stored.State, err = json.Marshal(j.state); err != nil {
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

func (j *job) step(ctx context.Context) (none lake.Publication, err error) {
	s := &j.state
	if err := j.takeBack(ctx); err != nil {
		return none, err
	}
	if err := j.checkProcess(); err != nil {
		return none, err
	}
	at, wanted := addressOf(j.stored.Table)
	if !wanted {
		return none, j.withdraw(ctx)
	} else if j.isMisplaced() {
		return none, again(j.withdraw(ctx))
	}
	to, err := j.targetAt(at)
	if err != nil {
		return none, err
	}
	s.Address = at
	if !j.force && (s.Phase == pending || s.Phase == forcing) {
		j.shownAt = at
		if err := to.show(ctx, s); err != nil {
			return none, err
		}
		s.markPublished(j.lake.Now())
		if err := j.save(ctx); err != nil {
			return none, err
		}
	}

	names, err := j.folder.list(ctx)
	if err != nil {
		return none, err
	}
	if j.force {
		latest, err := to.latest(ctx, names)
		if err != nil {
			return none, err
		}
		s.Version = max(s.Version, latest)
		err = j.advance(ctx, forcing, true)
		j.force = err != nil
		return none, again(err)
	} else if s.Phase == unpublished {
		return none, again(j.advance(ctx, pending, true))
	}
	seen, err := to.check(ctx, s, names)
	if err != nil {
		return none, err
	}
	if j.hasLostFiles(names) {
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
	at, wanted := addressOf(j.stored.Table)
	return j.state.Phase == leaving || j.state.Phase != unpublished && (!wanted || at != j.state.Address)
}

// withdraw removes the Iceberg table and its metadata, and then unpins its files.
func (j *job) withdraw(ctx context.Context) error {
	s := &j.state
	if s.Phase != leaving && j.stored.Pinned {
		// The next version may have files already, which no one can now publish.
		s.Phase, s.Version = leaving, s.Version+1
		if err := j.save(ctx); err != nil {
			return err
		}
	}
	from, err := j.targetAt(s.Address)
	if err == nil {
		err = from.remove(ctx)
	}
	if err != nil {
		return err
	}
	names, err := j.folder.list(ctx)
	if err != nil {
		return err
	}
	// Another job may have finished this, and published the table anew.
	if now, err := j.lake.Catalog.Publication(ctx, j.stored.TableID); err != nil || now.Revision != j.stored.Revision {
		return again(err)
	}
	isLater := func(name string) bool { return j.stored.Table != nil && versionOf(name) > s.Version }
	if err := j.folder.delete(ctx, slices.DeleteFunc(names, isLater)...); err != nil || j.stored.Revision == 0 {
		return err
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
	if err := other.load(ctx); err != nil || !other.isMisplaced() {
		return err
	}
	if err := other.checkProcess(); err != nil {
		return err
	}
	return again(other.withdraw(ctx))
}
