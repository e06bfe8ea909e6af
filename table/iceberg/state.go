package iceberg

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/types"
)

// state is what the lake's catalog stores of a publication.
type state struct {
	// Version counts the Iceberg table's metadata files, and never goes back.
	Version int64 `json:"version,omitzero"`
	Phase   phase `json:"phase,omitzero"`

	Address      address         `json:"address,omitzero"`
	Location     string          `json:"location,omitzero"`
	Seq          int64           `json:"seq,omitzero"` // the table's latest commit that is published
	TableVersion int64           `json:"tableVersion,omitzero"`
	Metadata     json.RawMessage `json:"metadata,omitzero"`
	// Supersedes is the snapshot that readers had before this version, if that is
	// not the parent of its first snapshot.
	Supersedes *int64 `json:"supersedes,omitzero"`

	Snapshots []snapshot `json:"snapshots,omitzero"` // oldest first
	Manifests []manifest `json:"manifests,omitzero"` // of the last snapshot, oldest first
	Deletes   deletes    `json:"deletes,omitzero"`   // of the last snapshot
	Retired   []retired  `json:"retired,omitzero"`

	forgetBefore int64 // the job's
}

// phase says what is still to be done for readers to see a state.
type phase string

const (
	unpublished phase = ""
	pending     phase = "pending"
	forcing     phase = "forcing" // pending, and in place of a foreign write
	published   phase = "published"
	leaving     phase = "leaving"
)

// decodeState refuses what only a newer release understands, since storing the state again would lose it.
func decodeState(stored []byte) (s state, err error) {
	err = catalog.Decode(stored, &s)
	switch {
	case errors.Is(err, catalog.ErrNewerFormat):
		return state{}, processError{err}
	case err != nil:
		return state{}, fmt.Errorf("the catalog's record of the publication is damaged: %w", err)
	case !slices.Contains([]phase{unpublished, pending, forcing, published, leaving}, s.Phase):
		return state{}, processError{catalog.Unknown(fmt.Sprintf("phase %q of a publication", s.Phase))}
	}
	for i, each := range s.Snapshots {
		// Under the lake's format version 1, a snapshot had the number of its version.
		s.Snapshots[i].Sequence = cmp.Or(each.Sequence, each.Version)
	}
	return s, nil
}

// address is a table's name in an Iceberg catalog. The zero value is beside its data.
type address struct {
	Catalog   string `json:"catalog"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// addressOf returns where a table, which may be gone, is to be published, if anywhere.
func addressOf(t *catalog.TableState) (_ address, wanted bool) {
	if t == nil || t.Definition.Iceberg == nil {
		return address{}, false
	}
	to := t.Definition.Iceberg
	if to.Catalog == "" {
		return address{}, true
	}
	return address{types.Fold(to.Catalog), cmp.Or(to.Namespace, strings.ToLower(t.Name.Schema)), strings.ToLower(t.Name.Object)}, true
}

type snapshot struct {
	ID       int64     `json:"id"`
	Version  int64     `json:"version"`  // that it came with
	Sequence int64     `json:"sequence"` // Iceberg's sequence number
	Seq      int64     `json:"seq"`      // none of its files had left the table by this commit
	At       time.Time `json:"at"`       // when readers got it, by the DB's clock
	List     string    `json:"list"`

	// The most that any publisher has asked for.
	Retention   time.Duration `json:"retentionNanos"`
	MaxVersions int           `json:"maxVersions"`
}

// manifest lists files that the commits FromSeq to ToSeq added, so that a removed
// file is found without reading the others.
type manifest struct {
	Name    string `json:"name"`
	FromSeq int64  `json:"fromSeq"`
	ToSeq   int64  `json:"toSeq"`
	Files   int    `json:"files"` // live ones, as for the next two
	Rows    int64  `json:"rows"`
	Bytes   int64  `json:"bytes"`
	// IsBare says that its entries of removed files have no bounds, which the first release kept there.
	IsBare bool `json:"bare,omitzero"`
}

// deletes are the delete files of a snapshot, which all are in one manifest.
type deletes struct {
	Manifest string                `json:"manifest"`
	Files    map[string]deleteFile `json:"files"` // by the path of the data file
}

// deleteFile has the positions of all the deleted rows of one data file.
type deleteFile struct {
	Name  string `json:"name"`
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`

	// The snapshot that added the file.
	SnapshotID int64 `json:"snapshotId"`
	Sequence   int64 `json:"sequence"`
}

// names returns those of the files and of their manifest.
func (d deletes) names() (names []string) {
	if d.Manifest == "" {
		return nil
	}
	for _, f := range d.Files {
		names = append(names, f.Name)
	}
	return append(names, d.Manifest)
}

// retired is a manifest or a delete file that only the snapshots before a sequence number have.
type retired struct {
	Name   string `json:"name"`
	Before int64  `json:"before"`
}

func (s *state) head() snapshot { return s.Snapshots[len(s.Snapshots)-1] }

// needs returns the names of the manifests, manifest lists and delete files of its snapshots.
func (s *state) needs() map[string]bool {
	names := map[string]bool{}
	for _, each := range s.Snapshots {
		names[each.List] = true
	}
	for _, each := range s.Manifests {
		names[each.Name] = true
	}
	for _, name := range s.Deletes.names() {
		names[name] = true
	}
	for _, each := range s.Retired {
		names[each.Name] = true
	}
	return names
}
