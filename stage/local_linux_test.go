package stage_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/penstock/penstock/stage"
)

func TestDeletingAVersionSparesAFileThatAWriterHasOpen(t *testing.T) {
	dir := folderOf(t, named("file"))
	b := stage.Local(dir, nil)
	file, err := b.Stat(t.Context(), "file")
	must(t, err)
	writer, err := os.OpenFile(filepath.Join(dir, "file"), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer func() { must(t, writer.Close()) }()

	wantError(t, b.Delete(t.Context(), "file", file.Version), stage.ErrChanged)
	wantOnDisk(t, dir, "file")
}
