package loadmeta

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/stage"
)

// trace is a record that may bear on a file.
type trace struct {
	*catalog.Record
	byPeer bool // another ledger has it
}

// subject is a file that is being judged.
type subject struct {
	stage.File
	realURL string
	traces  []trace // of any path to the file, and none that has expired
}

// recall gathers what this ledger and its peers remember of each file.
func (m *LoadMetadata) recall(ctx context.Context, root access.Root, expiry time.Time, files []stage.File) ([]subject, catalog.LedgerPosition, error) {
	peers, err := m.peers(ctx, root)
	if err != nil {
		return nil, catalog.LedgerPosition{}, err
	}
	r := recollection{root: root, files: files, realURLs: make([]string, len(files)), traces: map[string][]trace{}}
	for i, file := range files {
		r.realURLs[i] = root.RealURL(file)
	}
	marks, err := r.ask(ctx, m.lake.Catalog, lake.Peer{Ledger: m.ledger, Root: root, Expiry: expiry}, false)
	if err != nil {
		return nil, marks, err
	}
	for _, peer := range peers {
		// A pipe that has just been dropped took its history with it.
		if _, err := r.ask(ctx, m.lake.Catalog, peer, true); err != nil && !errors.Is(err, catalog.ErrNotFound) {
			return nil, marks, err
		}
	}
	subjects := make([]subject, len(files))
	for i, file := range files {
		subjects[i] = subject{file, r.realURLs[i], r.traces[r.realURLs[i]]}
	}
	return subjects, marks, nil
}

// recollection is the traces of some files of one stage.
type recollection struct {
	root     access.Root
	files    []stage.File
	realURLs []string           // of each file
	traces   map[string][]trace // by real URL
}

// ask adds what one ledger has.
func (r *recollection) ask(ctx context.Context, c *catalog.Catalog, of lake.Peer, isPeer bool) (catalog.LedgerPosition, error) {
	names, owners := make([]string, 0, len(r.files)), make([]int, 0, len(r.files))
	for i := range r.files {
		names = r.appendNames(names, i, of)
		for len(owners) < len(names) {
			owners = append(owners, i)
		}
	}
	marks, records, err := c.LookUpFiles(ctx, of.Ledger, catalog.FileQuery{Names: names, RealURLs: r.realURLs, Expiry: of.Expiry})
	if err != nil || len(records) == 0 {
		return marks, err
	}
	byName := make(map[string][]trace, len(records))
	for i := range records {
		t := trace{&records[i], isPeer}
		locate(t.Record, r.root, of)
		if !counts(t.Record, of.Expiry) || isPeer && !bindsPeers(t.Record, of) {
			continue
		}
		if t.RealURL != "" {
			r.traces[t.RealURL] = append(r.traces[t.RealURL], t)
		}
		// A pipe knows a path wherever its stage is. To others, the path is of one place.
		if !isPeer || !of.Ledger.IsPipe || t.Location == of.Root.URL {
			name := of.Ledger.NameOf(t.Location, t.Path)
			byName[name] = append(byName[name], t)
		}
	}
	for i, name := range names {
		if found := byName[name]; len(found) > 0 {
			url := r.realURLs[owners[i]]
			r.traces[url] = append(r.traces[url], found...)
		}
	}
	return marks, nil
}

// appendNames appends the names under which a ledger may have a file: with all
// its links, with only those in the stage's own URL, and with none.
func (r *recollection) appendNames(names []string, i int, of lake.Peer) []string {
	file, first := r.files[i], len(names)
	urls := []string{r.realURLs[i]}
	if file.Target != "" {
		urls = append(urls, r.root.URL+file.Target)
	}
	if file.Target != "" || r.root.URL != r.root.Real {
		urls = append(urls, r.root.URL+file.Path)
	}
	roots := []string{""}
	if of.Ledger.IsPipe {
		roots = []string{of.Root.URL, of.Root.Real}
	}
	for _, url := range urls {
		for _, root := range roots {
			if name, ok := strings.CutPrefix(url, root); ok && !slices.Contains(names[first:], name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// locate gives a summary the Location that it does not store.
func locate(r *catalog.Record, root access.Root, of lake.Peer) {
	switch r.Origin {
	case catalog.FromKnown:
		r.Location = of.Root.URL
	case catalog.FromListing:
		if path, ok := strings.CutPrefix(r.Path, root.URL); ok {
			r.Location, r.Path = root.URL, path
		}
	}
}

// counts goes by the file's own time too, so that a file from the future is
// not forgotten while it still looks fresh.
func counts(r *catalog.Record, expiry time.Time) bool {
	return r.Origin == catalog.FromKnown || !later(r.Time, r.Modified).Before(expiry)
}

// bindsPeers reports whether a record of a ledger keeps others from loading its file.
func bindsPeers(r *catalog.Record, of lake.Peer) bool {
	// What a table remembers of a pipe's load must not outlast that pipe's Replace.
	isSecondHand := !of.Ledger.IsPipe && r.Pipe != ""
	return r.IsLoaded() && r.TableID == of.TableID && !isSecondHand
}
