package sqlitefile

import (
	"fmt"
	"path/filepath"
	"runtime"
)

// longestPath is what SQLite takes outside Windows: 512 bytes, less the "-journal" that it may add.
const longestPath = 504

// checkPlace refuses a path at which SQLite cannot work, or cannot keep commits.
func checkPlace(path string) error {
	if len(path) > longestPath && runtime.GOOS != "windows" {
		return fmt.Errorf("the path of its %s has %d bytes, and SQLite takes at most %d; use a folder with a shorter path",
			filepath.Base(path), len(path), longestPath)
	}
	kind, err := networkFileSystem(filepath.Dir(path))
	if err != nil {
		return fmt.Errorf("find the file system of the folder: %w", err)
	}
	if kind != "" {
		// The log's index is shared as memory, so each host would have its own.
		return fmt.Errorf("the folder is on a network file system (%s), where SQLite loses commits once a second host opens it; "+
			"keep %s in a local folder or use Options.Catalog, and give this folder as Options.Storage", kind, filepath.Base(path))
	}
	return nil
}
