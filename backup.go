package penstock

import (
	"context"
	"fmt"

	"github.com/penstock/penstock/internal/lake"
)

// Backup copies a local lake into a folder that is new or empty. Loads, compaction and
// sweeps may go on meanwhile, in any process, and the DB may be read-only. The copy has all that
// was committed, or put in an internal stage, before the call. Its data files are checked against
// their checksums, and it is on the disk when Backup returns. After an error, there is no copy.
//
// The copy is a lake: [Open] takes its folder, with no Storage. A lake in memory, in
// a bucket or with a PostgreSQL catalog is refused.
//
// The progress function may be left out. It is told how many bytes of the data files
// have been copied, one call at a time. The total can change as loads go on.
func (db *DB) Backup(ctx context.Context, dir string, progress ...func(copied, total int64)) error {
	report, err := lake.AtMostOne(progress)
	if err != nil {
		return err
	}
	name, err := db.pipes.PipeThatLists(ctx, dir)
	if err != nil {
		return fmt.Errorf("back up the lake: %w", err)
	}
	if name != "" {
		return fmt.Errorf("back up the lake: the pipe %q would load the copy's files; give a folder outside its stage", name)
	}
	if err := db.lake.Backup(ctx, dir, report); err != nil {
		return fmt.Errorf("back up the lake: %w", err)
	}
	return nil
}
