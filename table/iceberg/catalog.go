package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	ice "github.com/apache/iceberg-go"
	icecatalog "github.com/apache/iceberg-go/catalog"
	icetable "github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"github.com/penstock/penstock/internal/types"
)

// ownerProperty holds the id of the lake's table. No table without it is changed or dropped.
const ownerProperty = "penstock.table-id"

// entry is a target in an Iceberg catalog, which writes the metadata files itself.
type entry struct {
	job     *job
	address address
	catalog icecatalog.Catalog
	name    icetable.Identifier
}

func (j *job) targetAt(at address) (target, error) {
	if at == (address{}) {
		return j.folder, nil
	}
	for name, c := range j.Catalogs {
		if types.Fold(name) == at.Catalog && c != nil {
			return entry{j, at, c, append(strings.Split(at.Namespace, "."), at.Name)}, nil
		}
	}
	return nil, processError{fmt.Errorf("the publisher's Catalogs have none named %q", at.Catalog)}
}

func (e entry) String() string {
	return fmt.Sprintf("%q in the Iceberg catalog %q", strings.Join(e.name, "."), e.address.Catalog)
}

// load returns nil if the catalog has no table of that name.
func (e entry) load(ctx context.Context) (*icetable.Table, error) {
	t, err := e.catalog.LoadTable(ctx, e.name)
	if errors.Is(err, icecatalog.ErrNoSuchTable) || errors.Is(err, icecatalog.ErrNoSuchNamespace) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("load %v: %w", e, err)
	}
	return t, nil
}

func (e entry) owns(t *icetable.Table) bool {
	return t != nil && t.Properties()[ownerProperty] == e.job.stored.TableID
}

// create leaves the table empty, and with field ids of the catalog's choosing.
func (e entry) create(ctx context.Context, ours icetable.Metadata) (*icetable.Table, error) {
	for depth := 1; depth < len(e.name); depth++ {
		exists, err := e.catalog.CheckNamespaceExists(ctx, e.name[:depth])
		if err == nil && !exists {
			err = e.catalog.CreateNamespace(ctx, e.name[:depth], nil)
		}
		if err != nil && !errors.Is(err, icecatalog.ErrNamespaceAlreadyExists) {
			return nil, err
		}
	}
	return e.catalog.CreateTable(ctx, e.name, ours.CurrentSchema(), icecatalog.WithLocation(ours.Location()), icecatalog.WithProperties(ice.Properties{
		ownerProperty: e.job.stored.TableID, icetable.PropertyFormatVersion: strconv.Itoa(formatVersion),
	}))
}

// loadOrCreate returns the table of that name, whoever made it.
func (e entry) loadOrCreate(ctx context.Context, ours icetable.Metadata) (*icetable.Table, error) {
	t, err := e.load(ctx)
	if err != nil || t != nil {
		return t, err
	}
	t, refusal := e.create(ctx, ours)
	if refusal == nil {
		return t, nil
	}
	// Another publisher may have just made it.
	t, err = e.load(ctx)
	if t == nil {
		return nil, errors.Join(fmt.Errorf("create %v: %w", e, explainLocation(refusal)), err)
	}
	return t, nil
}

// explainLocation adds the fix to Polaris's refusal of a table's location. That is the folder
// of its data files, and cannot be another: a catalog gives readers access only to the location.
func explainLocation(err error) error {
	if !strings.Contains(err.Error(), "Invalid locations") {
		return err
	}
	return fmt.Errorf("%w; add the lake's storage to the catalog's allowed locations, "+
		"and set the catalog's property polaris.config.allow.unstructured.table.location to true", err)
}

// claim returns the table, which it makes if that is allowed.
func (e entry) claim(ctx context.Context, ours icetable.Metadata, mayCreate bool) (t *icetable.Table, err error) {
	if mayCreate {
		t, err = e.loadOrCreate(ctx, ours)
	} else {
		t, err = e.load(ctx)
	}
	switch {
	case err != nil || e.owns(t):
		return t, err
	case t == nil:
		return nil, foreign("%v was dropped or renamed", e)
	}
	if owner := t.Properties()[ownerProperty]; uuid.Validate(owner) == nil {
		if err := e.job.makeWay(ctx, owner); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%v is another table; drop that, or give this one another name or namespace", e)
}

func (e entry) show(ctx context.Context, s *state) error {
	ours, err := icetable.ParseMetadataBytes(s.Metadata)
	if err != nil {
		return err
	}
	added, before := s.newSnapshots(ours)
	t, err := e.claim(ctx, ours, before == nil || s.Phase == forcing)
	if err != nil {
		return err
	}
	theirs := t.Metadata()
	current := currentID(theirs)
	switch {
	case isSame(current, currentID(ours)):
		added = nil // it has them already
	case !isSame(current, before) && s.Phase != forcing,
		len(added) == 0,
		theirs.LastSequenceNumber() >= added[0].SequenceNumber:
		return foreign("%v has a snapshot that this lake did not make current", e)
	}
	updates := updatesFor(theirs, s, ours.CurrentSchema(), added)
	if len(updates) == 0 {
		return nil
	}
	_, _, err = e.catalog.CommitTable(ctx, e.name, []icetable.Requirement{
		icetable.AssertTableUUID(theirs.TableUUID()), icetable.AssertRefSnapshotID(icetable.MainBranch, current),
		icetable.AssertCurrentSchemaID(theirs.CurrentSchema().ID),
	}, updates)
	if err == nil {
		return nil
	}
	// Catalogs have no one error for a lost race, so look whether there was one.
	now, loadErr := e.load(ctx)
	if now != nil && now.MetadataLocation() != t.MetadataLocation() {
		return errAgain
	}
	return errors.Join(fmt.Errorf("commit to %v: %w", e, explainLocation(err)), loadErr)
}

// newSnapshots returns the snapshots that came with the state's version, in order, and
// the id of the snapshot that was current before them, if any.
func (s *state) newSnapshots(ours icetable.Metadata) (added []icetable.Snapshot, before *int64) {
	for _, each := range s.Snapshots {
		if found := ours.SnapshotByID(each.ID); found != nil && each.Version == s.Version {
			added = append(added, *found)
		}
	}
	if len(added) == 0 {
		return nil, currentID(ours)
	}
	return added, cmp.Or(s.Supersedes, added[0].ParentSnapshotID)
}

func isSame(a, b *int64) bool { return a == b || a != nil && b != nil && *a == *b }

func (e entry) check(ctx context.Context, s *state, names []string) (view, error) {
	ours, err := icetable.ParseMetadataBytes(s.Metadata)
	if err != nil {
		return view{}, err
	}
	t, err := e.claim(ctx, ours, false)
	switch {
	case err != nil:
		return view{}, err
	case !isSame(currentID(t.Metadata()), currentID(ours)):
		return view{}, foreign("%v has a snapshot that this lake did not make current", e)
	case !isSameSchema(t.Schema(), ours.CurrentSchema()):
		return view{}, foreign("%v has other columns", e)
	}
	return view{t.MetadataLocation(), outdated(t, names)}, nil
}

// outdated returns the catalog's metadata files that have left the table's log, or
// lost a race. Deleting them is up to whoever commits.
func outdated(t *icetable.Table, names []string) (old []string) {
	number := func(name string) int {
		digits, _, _ := strings.Cut(name, "-")
		if n, err := strconv.Atoi(digits); err == nil && isForeignMetadata(name) {
			return n
		}
		return -1
	}
	current := path.Base(t.MetadataLocation())
	logged := map[string]bool{current: true}
	for previous := range t.Metadata().PreviousFiles() {
		logged[path.Base(previous.MetadataFile)] = true
	}
	for _, name := range names {
		if n := number(name); 0 <= n && n <= number(current) && !logged[name] {
			old = append(old, name)
		}
	}
	return old
}

func (e entry) latest(ctx context.Context, names []string) (int64, error) {
	t, err := e.load(ctx)
	if err != nil {
		return 0, err
	}
	version, err := e.job.folder.latest(ctx, names)
	if e.owns(t) {
		version = max(version, t.Metadata().LastSequenceNumber())
	}
	return version, err
}

func (e entry) remove(ctx context.Context) error {
	t, err := e.load(ctx)
	if !e.owns(t) {
		return err
	}
	if isAnotherFolder(t.Location(), forEngines(e.job.lake.Locate(e.job.stored.TableID))) {
		return nil // this lake is a copy, and the table is its original's
	}
	if err := e.catalog.DropTable(ctx, e.name); err != nil && !errors.Is(err, icecatalog.ErrNoSuchTable) {
		return fmt.Errorf("drop %v: %w", e, err)
	}
	return nil
}
