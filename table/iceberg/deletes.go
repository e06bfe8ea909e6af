package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	ice "github.com/apache/iceberg-go"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/types"
)

// A data file has at most one position delete file in a snapshot. That file has all the deleted
// rows, is replaced when more are deleted, and leaves with the data file. So a reader opens no more
// delete files than data files, and the snapshot's totals give the exact count of rows.
//
// Delete files lie among the manifests and are named like them, so the same code
// keeps them, backs them up, and deletes them after an expiry or a crash.

// The field ids that Iceberg reserves for the columns of a position delete file.
const (
	filePathID = 2147483546
	positionID = 2147483545
)

// publishedDeletions returns, by path, the deleted rows of the snapshot that a plan builds on, if the plan adds to them.
func (j *job) publishedDeletions(ctx context.Context, p plan) (map[string]*roaring.Bitmap, error) {
	deletesMore := slices.ContainsFunc(p.changes, func(c difference) bool { return len(c.deleted) > 0 })
	if p.restart || !deletesMore {
		return map[string]*roaring.Bitmap{}, nil
	}
	return j.lake.Catalog.DeletedAsOf(ctx, j.stored.TableID, j.state.Seq)
}

// changeDeletes gives the state the snapshot's delete files, and their manifest.
func (w *snapshotWriter) changeDeletes(ctx context.Context, c difference) error {
	before := w.state.Deletes
	files := map[string]deleteFile{}
	removed := map[string]deleteFile{}
	for path, f := range before.Files {
		if _, isGone := c.removed[path]; isGone || c.deleted[path] != nil {
			removed[path] = f
			w.removedDeletes = append(w.removedDeletes, f)
			w.retire(f.Name)
		} else {
			files[path] = f
		}
	}
	if len(removed)+len(c.deleted) == 0 {
		return nil
	}
	for path, positions := range c.deleted {
		if earlier := w.deleted[path]; earlier != nil {
			positions = roaring.Or(earlier, positions)
		}
		w.deleted[path] = positions
		f, err := w.writeDeleteFile(ctx, w.folder.locateData(path), positions)
		if err != nil {
			return fmt.Errorf("the deleted rows of data file %s: %w", path, err)
		}
		files[path] = f
		w.addedDeletes = append(w.addedDeletes, f)
	}
	if before.Manifest != "" {
		w.retire(before.Manifest)
	}
	if len(files) == 0 {
		// No manifest tells of the removals, so an engine that cannot read deletes finds no trace of any.
		w.state.Deletes = deletes{}
		return nil
	}
	w.state.Deletes = deletes{Manifest: avroName(w.state.Version), Files: files}
	return w.writeDeleteManifest(ctx, removed)
}

func (w *snapshotWriter) writeDeleteFile(ctx context.Context, dataLocation string, positions *roaring.Bitmap) (deleteFile, error) {
	const batchRows, groupBytes = 4096, 8 << 20
	rowBytes := uint64(len(dataLocation) + 12)
	// One row group fills while another is encoded.
	share, err := w.lake.Budget.Reserve(ctx, 2*int(min(positions.GetCardinality()*rowBytes, groupBytes)))
	if err != nil {
		return deleteFile{}, err
	}
	defer share.Close()

	name := deletesName(w.state.Version)
	w.written = append(w.written, name)
	columns := []types.Column{
		{ID: filePathID, Name: "file_path", Type: types.Of(types.Varchar), NotNull: true},
		{ID: positionID, Name: "pos", Type: types.Of(types.Int), NotNull: true},
	}
	out := datafile.NewWriter(ctx, columns, datafile.Options{
		Backend: w.lake.Data, NextPath: func() string { return w.folder.path(name) }, Single: true,
		Codec: datafile.Zstd, MostGroupBytes: groupBytes, Share: share, Scratch: &w.lake.Scratch,
	})
	pool := column.NewPool(columns)
	for rest := positions.Iterator(); rest.HasNext(); {
		batch := pool.Get()
		for ; batch.Rows < batchRows && rest.HasNext(); batch.Rows++ {
			column.AppendText(&batch.Vectors[0], dataLocation)
			batch.Vectors[1].Int64s = append(batch.Vectors[1].Int64s, int64(rest.Next()))
		}
		if err := out.Write(batch); err != nil {
			return deleteFile{}, errors.Join(err, out.Abort())
		}
	}
	files, err := out.Finish()
	if err != nil {
		return deleteFile{}, err
	}
	return deleteFile{Name: name, Rows: files[0].Rows, Bytes: files[0].Size, SnapshotID: w.id, Sequence: w.sequence}, nil
}

// writeDeleteManifest lists the state's delete files, and those that the snapshot removed.
func (w *snapshotWriter) writeDeleteManifest(ctx context.Context, removed map[string]deleteFile) error {
	var content bytes.Buffer
	out, err := ice.NewManifestWriter(formatVersion, &content, *ice.UnpartitionedSpec, w.schema, w.id,
		ice.WithManifestWriterContent(ice.ManifestContentDeletes))
	if err != nil {
		return err
	}
	addLive := func(e ice.ManifestEntry) error {
		if e.SnapshotID() == w.id {
			return out.Add(e)
		}
		return out.Existing(e)
	}
	if err := w.listDeletes(w.state.Deletes.Files, addLive); err != nil {
		return errors.Join(err, out.Close())
	}
	if err := w.listDeletes(removed, out.Delete); err != nil {
		return errors.Join(err, out.Close())
	}
	if err := out.Close(); err != nil {
		return err
	}
	name := w.state.Deletes.Manifest
	w.listed[name], err = out.ToManifestFile(w.folder.locate(name), int64(content.Len()))
	if err != nil {
		return err
	}
	return w.put(ctx, name, content.Bytes())
}

// listDeletes calls add with an entry for each file, and leaves the entry's status to add.
func (w *snapshotWriter) listDeletes(files map[string]deleteFile, add func(ice.ManifestEntry) error) error {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		f := files[path]
		b, err := ice.NewDataFileBuilder(*ice.UnpartitionedSpec, ice.EntryContentPosDeletes, w.folder.locate(f.Name), ice.ParquetFile, nil, nil, nil, f.Rows, f.Bytes)
		if err != nil {
			return err
		}
		// By equal bounds that are not cut short, a reader knows the one data file that the deletes apply to.
		// The optional referenced_data_file would say the same, but iceberg-go writes that field only in version 3.
		bound := map[int][]byte{filePathID: []byte(w.folder.locateData(path))}
		file := b.LowerBoundValues(bound).UpperBoundValues(bound).Build()
		if err := add(ice.NewManifestEntry(ice.EntryStatusEXISTING, &f.SnapshotID, &f.Sequence, &f.Sequence, file)); err != nil {
			return err
		}
	}
	return nil
}

// countDeletes adds the delete files to the counts of a snapshot's summary.
func (w *snapshotWriter) countDeletes(counts map[string]int64) {
	count := func(prefix string, files []deleteFile) {
		for _, f := range files {
			counts[prefix+"-delete-files"]++
			counts[prefix+"-position-deletes"] += f.Rows
			counts[prefix+"-files-size"] += f.Bytes
		}
	}
	count("total", slices.Collect(maps.Values(w.state.Deletes.Files)))
	count("added", w.addedDeletes)
	count("removed", w.removedDeletes)
}
