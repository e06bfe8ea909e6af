package loadmeta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/stage"
)

// priorRecord is a record that may bear on a file.
type priorRecord struct {
	record   *catalog.Record
	fromPeer bool // another ledger has the record
}

// fileHistory is a file that is being judged, with its records.
type fileHistory struct {
	file    stage.File
	realURL string        // without symbolic links
	records []priorRecord // of any path to the file, and none that has expired
}

// isOwn reports whether this ledger made a record, under the file's own path.
func (h *fileHistory) isOwn(prior *priorRecord) bool {
	return !prior.fromPeer && prior.record.Path == h.file.Path
}

// recall gathers what this ledger and its peers remember of each file.
func (m *LoadMetadata) recall(
	ctx context.Context, root access.Root, expiry time.Time, files []stage.File,
) ([]fileHistory, catalog.LedgerPosition, error) {
	peers, err := m.findPeers(ctx, root)
	if err != nil {
		return nil, catalog.LedgerPosition{}, err
	}
	search := newRecordSearch(m.lake.Catalog, root, files)
	own := lake.Peer{Ledger: m.ledger, Root: root, Expiry: expiry}
	position, err := search.addLedger(ctx, own, false)
	if err != nil {
		return nil, catalog.LedgerPosition{}, err
	}
	for _, peer := range peers {
		_, err := search.addLedger(ctx, peer, true)
		if errors.Is(err, catalog.ErrNotFound) {
			continue // a pipe that has just been dropped took its history with it
		}
		if err != nil {
			return nil, catalog.LedgerPosition{}, fmt.Errorf("read the loads of %q: %w", peer.Ledger.Name, err)
		}
	}
	return search.histories(), position, nil
}

func (m *LoadMetadata) findPeers(ctx context.Context, root access.Root) ([]lake.Peer, error) {
	if m.peers == nil {
		return nil, nil
	}
	return m.peers(ctx, root)
}

// recordSearch gathers the records of some files of one stage, from several ledgers.
type recordSearch struct {
	catalog  *catalog.Catalog
	root     access.Root
	files    []stage.File
	realURLs []string                 // of each file
	found    map[string][]priorRecord // by real URL
}

func newRecordSearch(c *catalog.Catalog, root access.Root, files []stage.File) *recordSearch {
	realURLs := make([]string, len(files))
	for i, file := range files {
		realURLs[i] = root.RealURL(file)
	}
	return &recordSearch{catalog: c, root: root, files: files, realURLs: realURLs, found: map[string][]priorRecord{}}
}

func (s *recordSearch) histories() []fileHistory {
	histories := make([]fileHistory, len(s.files))
	for i, file := range s.files {
		url := s.realURLs[i]
		histories[i] = fileHistory{file: file, realURL: url, records: s.found[url]}
	}
	return histories
}

// addLedger adds the records of one ledger. A record is found by its real URL if it
// was loaded through a link, and by its name in any case.
func (s *recordSearch) addLedger(ctx context.Context, source lake.Peer, isPeer bool) (catalog.LedgerPosition, error) {
	names, fileOfName := s.namesIn(source)
	query := catalog.FileQuery{Names: names, RealURLs: s.realURLs, Expiry: source.Expiry}
	position, records, err := s.catalog.LookUpFiles(ctx, source.Ledger, query)
	if err != nil {
		return catalog.LedgerPosition{}, err
	}
	byName := make(map[string][]priorRecord, len(records))
	for i := range records {
		record := &records[i]
		fillLocation(record, s.root, source)
		if !isRemembered(record, source.Expiry) || (isPeer && !bindsPeers(record, source)) {
			continue
		}
		prior := priorRecord{record: record, fromPeer: isPeer}
		if record.RealURL != "" {
			s.found[record.RealURL] = append(s.found[record.RealURL], prior)
		}
		// A pipe knows a path wherever its stage is. To its peers, the path is of one place.
		isFromFormerStage := source.Ledger.IsPipe && record.Location != source.Root.URL
		if isPeer && isFromFormerStage {
			continue
		}
		name := source.Ledger.NameOf(record.Location, record.Path)
		byName[name] = append(byName[name], prior)
	}
	for i, name := range names {
		if priors := byName[name]; len(priors) > 0 {
			url := s.realURLs[fileOfName[i]]
			s.found[url] = append(s.found[url], priors...)
		}
	}
	return position, nil
}

// namesIn returns the names under which a ledger may have the files, and for each name the index of its file.
func (s *recordSearch) namesIn(source lake.Peer) (names []string, fileOfName []int) {
	names = make([]string, 0, len(s.files))
	fileOfName = make([]int, 0, len(s.files))
	for i := range s.files {
		names = s.appendNames(names, i, source)
		for len(fileOfName) < len(names) {
			fileOfName = append(fileOfName, i)
		}
	}
	return names, fileOfName
}

// appendNames appends the names of one file: with no symbolic link, with only the
// links in the stage's own URL, and with all its links.
func (s *recordSearch) appendNames(names []string, i int, source lake.Peer) []string {
	file := s.files[i]
	urls := []string{s.realURLs[i]}
	if file.Target != "" {
		urls = append(urls, s.root.URL+file.Target)
	}
	if file.Target != "" || s.root.URL != s.root.Real {
		urls = append(urls, s.root.URL+file.Path)
	}
	// A table names a file by its URL, and a pipe by its path within the pipe's stage.
	roots := []string{""}
	if source.Ledger.IsPipe {
		roots = []string{source.Root.URL, source.Root.Real}
	}
	first := len(names)
	for _, url := range urls {
		for _, root := range roots {
			name, isUnderRoot := strings.CutPrefix(url, root)
			if isUnderRoot && !slices.Contains(names[first:], name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// fillLocation gives a summary the Location that it does not store.
func fillLocation(r *catalog.Record, root access.Root, source lake.Peer) {
	switch r.Origin {
	case catalog.FromKnown:
		r.Location = source.Root.URL
	case catalog.FromListing:
		if path, ok := strings.CutPrefix(r.Path, root.URL); ok {
			r.Location = root.URL
			r.Path = path
		}
	}
}

// isRemembered reports whether a record has not expired. It goes by the file's own
// time too, so that a file from the future is not forgotten while it still looks fresh.
func isRemembered(r *catalog.Record, expiry time.Time) bool {
	if r.Origin == catalog.FromKnown {
		return true // a pipe knows a file for as long as the file is there
	}
	return !later(r.Time, r.Modified).Before(expiry)
}

// bindsPeers reports whether a record of one ledger keeps other ledgers from loading its file.
func bindsPeers(r *catalog.Record, source lake.Peer) bool {
	// What a table remembers of a pipe's load must not outlast that pipe's Replace.
	isSecondHand := !source.Ledger.IsPipe && r.Pipe != ""
	return r.IsLoaded() && r.TableID == source.TableID && !isSecondHand
}
