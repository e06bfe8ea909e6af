package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2"
	ice "github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
)

const (
	fullManifest  = 1000 // files; one with as many is merged no more
	fewestToMerge = 8    // manifests
)

// versionWriter writes the files of one version's snapshots, and changes the state's
// manifests and delete files to match.
type versionWriter struct {
	lake    *lake.Lake
	folder  folder
	state   *state
	schema  *ice.Schema
	written []string
	// deleted has, by path, all the rows that are deleted as of the latest snapshot.
	deleted map[string]*roaring.Bitmap
}

func newVersionWriter(l *lake.Lake, f folder, s *state, schema *ice.Schema) *versionWriter {
	return &versionWriter{lake: l, folder: f, state: s, schema: schema}
}

func (w *versionWriter) put(ctx context.Context, name string, content []byte) error {
	w.written = append(w.written, name)
	return w.folder.write(ctx, name, content)
}

// retireAll leaves the snapshot with that sequence number none of the earlier manifests and delete files.
func (w *versionWriter) retireAll(sequence int64) {
	for _, m := range w.state.Manifests {
		w.state.Retired = append(w.state.Retired, retired{m.Name, sequence})
	}
	for _, name := range w.state.Deletes.names() {
		w.state.Retired = append(w.state.Retired, retired{name, sequence})
	}
	w.state.Manifests = nil
	w.state.Deletes = deletes{}
}

// write returns a new snapshot, and the name of its manifest list.
func (w *versionWriter) write(ctx context.Context, parent *int64, sequence int64, c difference) (icetable.Snapshot, string, error) {
	one := &snapshotWriter{
		versionWriter: w,
		id:            1 + rand.Int64N(math.MaxInt64), //nolint:gosec // it need only be unique
		sequence:      sequence,
		listed:        map[string]ice.ManifestFile{},
		gone:          map[string]bool{},
	}
	list, err := one.writeList(ctx, parent, c)
	if err != nil {
		return icetable.Snapshot{}, "", err
	}
	return icetable.Snapshot{
		SnapshotID:       one.id,
		ParentSnapshotID: parent,
		SequenceNumber:   sequence,
		ManifestList:     w.folder.locate(list),
		Summary:          one.summarize(c),
	}, list, nil
}

// snapshotWriter writes the files of one snapshot. Of the earlier manifests it reads
// only those that lose a file, or are merged.
type snapshotWriter struct {
	*versionWriter
	id, sequence int64
	listed       map[string]ice.ManifestFile // by name
	gone         map[string]bool             // the locations of the removed files

	addedDeletes, removedDeletes []deleteFile
}

func (w *snapshotWriter) writeList(ctx context.Context, parent *int64, c difference) (name string, err error) {
	if err := w.readList(ctx); err != nil {
		return "", err
	}
	manifests, err := w.carryOver(ctx, c.removed.sorted())
	if err != nil {
		return "", err
	}
	for files := range slices.Chunk(c.added.sorted(), fullManifest) {
		m, err := w.add(ctx, files)
		if err != nil {
			return "", err
		}
		manifests = append(manifests, m)
	}
	w.state.Manifests = manifests
	if err := w.changeDeletes(ctx, c); err != nil {
		return "", err
	}

	files := make([]ice.ManifestFile, len(manifests))
	for i, m := range manifests {
		files[i] = w.listed[m.Name]
	}
	if w.state.Deletes.Manifest != "" {
		files = append(files, w.listed[w.state.Deletes.Manifest])
	}
	var content bytes.Buffer
	if err := ice.WriteManifestList(formatVersion, &content, w.id, parent, &w.sequence, 0, files); err != nil {
		return "", err
	}
	name = avroName(w.state.Version)
	return name, w.put(ctx, name, content.Bytes())
}

func (w *snapshotWriter) readList(ctx context.Context) error {
	if len(w.state.Manifests) == 0 {
		return nil
	}
	name := w.state.head().List
	content, err := w.folder.read(ctx, name)
	if err != nil {
		return err
	}
	files, err := ice.ReadManifestList(bytes.NewReader(content))
	if err != nil {
		return foreign("%s is damaged: %v", w.folder.locate(name), err)
	}
	for _, file := range files {
		w.listed[path.Base(file.FilePath())] = file
	}
	lacksDeletes := w.state.Deletes.Manifest != "" && w.listed[w.state.Deletes.Manifest] == nil
	if lacksDeletes || slices.ContainsFunc(w.state.Manifests, func(m manifest) bool { return w.listed[m.Name] == nil }) {
		return foreign("%s lacks a manifest that was published", w.folder.locate(name))
	}
	return nil
}

// carryOver returns the manifests of the files that the table had before.
func (w *snapshotWriter) carryOver(ctx context.Context, removed []catalog.AddedFile) (manifests []manifest, err error) {
	for _, f := range removed {
		w.gone[w.folder.locateData(f.Path)] = true
	}
	var live []manifest
	for _, m := range w.state.Manifests {
		if m.Files == 0 { // it only told of removals
			w.retire(m.Name)
		} else {
			live = append(live, m)
		}
	}
	mergeFrom := worthMerging(live)
	for _, m := range live[:mergeFrom] {
		first, _ := slices.BinarySearchFunc(removed, m.FromSeq, func(f catalog.AddedFile, seq int64) int { return cmp.Compare(f.Seq, seq) })
		if first < len(removed) && removed[first].Seq <= m.ToSeq {
			if m, err = w.rewrite(ctx, m); err != nil {
				return nil, err
			}
		}
		manifests = append(manifests, m)
	}
	if mergeFrom < len(live) {
		m, err := w.rewrite(ctx, live[mergeFrom:]...)
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, m)
	}
	if len(w.gone) > 0 {
		return nil, foreign("its manifests lack %d of the files that were published", len(w.gone))
	}
	return manifests, nil
}

// worthMerging returns the index from which to merge the manifests. One is left alone
// until those after it are as large, so an entry is rewritten only a few times.
func worthMerging(all []manifest) (from int) {
	from = len(all)
	for i, after := len(all)-1, 0; i >= 0 && all[i].Files < fullManifest; i-- {
		if len(all)-i >= fewestToMerge && all[i].Files <= after {
			from = i
		}
		after += all[i].Files
	}
	return from
}

func (w *snapshotWriter) retire(name string) {
	w.state.Retired = append(w.state.Retired, retired{name, w.sequence})
}

// rewrite makes one manifest of neighbours, in which the removed files are marked so.
func (w *snapshotWriter) rewrite(ctx context.Context, old ...manifest) (manifest, error) {
	var entries []ice.ManifestEntry
	fromSeq, toSeq := old[0].FromSeq, old[0].ToSeq
	for _, m := range old {
		fromSeq, toSeq = min(fromSeq, m.FromSeq), max(toSeq, m.ToSeq)
		content, err := w.folder.read(ctx, m.Name)
		if err != nil {
			return m, err
		}
		live, err := ice.ReadManifest(w.listed[m.Name], bytes.NewReader(content), true)
		if err != nil {
			return m, foreign("%s is damaged: %v", w.folder.locate(m.Name), err)
		}
		for _, e := range live {
			status, by, seq := ice.EntryStatusEXISTING, e.SnapshotID(), e.SequenceNum()
			file := e.DataFile()
			if w.gone[file.FilePath()] {
				status, by = ice.EntryStatusDELETED, w.id
				delete(w.gone, file.FilePath())
				if file, err = withoutBounds(file); err != nil {
					return m, err
				}
			}
			entries = append(entries, ice.NewManifestEntry(status, &by, &seq, &seq, file))
		}
		w.retire(m.Name)
	}
	return w.writeManifest(ctx, fromSeq, toSeq, entries)
}

// withoutBounds describes a removed file. Its bounds are values of its rows, and would outlast their deletion.
func withoutBounds(f ice.DataFile) (ice.DataFile, error) {
	b, err := ice.NewDataFileBuilder(*ice.UnpartitionedSpec, f.ContentType(), f.FilePath(), f.FileFormat(), nil, nil, nil, f.Count(), f.FileSizeBytes())
	if err != nil {
		return nil, err
	}
	return b.Build(), nil
}

func (w *snapshotWriter) add(ctx context.Context, files []catalog.AddedFile) (manifest, error) {
	entries := make([]ice.ManifestEntry, len(files))
	for i, f := range files {
		file, err := w.dataFile(f)
		if err != nil {
			return manifest{}, fmt.Errorf("data file %s: %w", f.Path, err)
		}
		entries[i] = ice.NewManifestEntry(ice.EntryStatusADDED, &w.id, nil, nil, file)
	}
	return w.writeManifest(ctx, files[0].Seq, files[len(files)-1].Seq, entries)
}

func (w *snapshotWriter) dataFile(f catalog.AddedFile) (ice.DataFile, error) {
	values, nulls, nans := map[int]int64{}, map[int]int64{}, map[int]int64{}
	lower, upper := map[int][]byte{}, map[int][]byte{}
	for _, c := range f.Columns {
		field, exists := w.schema.FindFieldByID(c.FieldID)
		if !exists {
			continue
		}
		if values[c.FieldID], nulls[c.FieldID] = f.Rows, c.Nulls; field.Type.Equals(ice.PrimitiveTypes.Float64) {
			nans[c.FieldID] = c.NaNs
		}
		// Engines that sort NaN highest would skip the file on bounds that leave it out.
		if c.Lower != nil && c.Upper != nil && c.NaNs == 0 {
			lower[c.FieldID], upper[c.FieldID] = c.Lower, c.Upper
		}
	}
	b, err := ice.NewDataFileBuilder(*ice.UnpartitionedSpec, ice.EntryContentData, w.folder.locateData(f.Path), ice.ParquetFile, nil, nil, nil, f.Rows, f.Size)
	if err != nil {
		return nil, err
	}
	return b.ValueCounts(values).NullValueCounts(nulls).NaNValueCounts(nans).LowerBoundValues(lower).UpperBoundValues(upper).Build(), nil
}

func (w *snapshotWriter) writeManifest(ctx context.Context, fromSeq, toSeq int64, entries []ice.ManifestEntry) (m manifest, err error) {
	m = manifest{Name: avroName(w.state.Version), FromSeq: fromSeq, ToSeq: toSeq, IsBare: true}
	for _, e := range entries {
		if f := e.DataFile(); e.Status() != ice.EntryStatusDELETED {
			m.Files, m.Rows, m.Bytes = m.Files+1, m.Rows+f.Count(), m.Bytes+f.FileSizeBytes()
		}
	}
	var content bytes.Buffer
	w.listed[m.Name], err = ice.WriteManifest(w.folder.locate(m.Name), &content, formatVersion, *ice.UnpartitionedSpec, w.schema, w.id, entries)
	if err != nil {
		return m, err
	}
	return m, w.put(ctx, m.Name, content.Bytes())
}

// summarize gives the totals too, from which some engines answer COUNT(*).
func (w *snapshotWriter) summarize(c difference) *icetable.Summary {
	counts := map[string]int64{
		"total-data-files": 0, "total-records": 0, "total-files-size": 0,
		"total-delete-files": 0, "total-position-deletes": 0, "total-equality-deletes": 0,
	}
	for _, m := range w.state.Manifests {
		counts["total-data-files"] += int64(m.Files)
		counts["total-records"] += m.Rows
		counts["total-files-size"] += m.Bytes
	}
	for _, f := range c.added {
		counts["added-data-files"]++
		counts["added-records"] += f.Rows
		counts["added-files-size"] += f.Size
	}
	for _, f := range c.removed {
		counts["deleted-data-files"]++
		counts["deleted-records"] += f.Rows
		counts["removed-files-size"] += f.Size
	}
	w.countDeletes(counts)
	summary := &icetable.Summary{Operation: c.operation, Properties: ice.Properties{}}
	for name, n := range counts {
		summary.Properties[name] = strconv.FormatInt(n, 10)
	}
	return summary
}
