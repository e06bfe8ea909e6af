package soak

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
)

// sampleEvery is prime, so that samples meet every phase of the workload's cycles.
const sampleEvery = 13

// gauges are whatever must not grow, by name.
type gauges map[string]float64

// include makes g the mean of n samples, of which this is the last.
func (g gauges) include(sample gauges, n int) {
	for name, value := range sample {
		g[name] += (value - g[name]) / float64(n)
	}
}

func measure(t *testing.T, dir string) gauges {
	t.Helper()
	g := gauges{}
	g.measureProcess()
	laketest.Check(t, g.measureFolder(dir))
	laketest.Check(t, g.measureCatalog(t, filepath.Join(dir, "lake", "catalog.db")))
	return g
}

func (g gauges) measureProcess() {
	runtime.GC() // the second collection, below, empties the pools
	debug.FreeOSMemory()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	g["live heap, KiB"] = float64(memory.HeapAlloc) / 1024
	g["goroutines"] = float64(runtime.NumGoroutine())

	// Only Linux tells these. SQLite's memory is resident, but outside the heap.
	if open, err := os.ReadDir("/proc/self/fd"); err == nil {
		g["open files"] = float64(len(open))
	}
	status, _ := os.ReadFile("/proc/self/status")
	for line := range strings.Lines(string(status)) {
		var size float64
		if _, err := fmt.Sscanf(line, "RssAnon: %f kB", &size); err == nil {
			g["resident, KiB"] = size
		}
	}
}

func (g gauges) measureFolder(dir string) error {
	return filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		switch {
		case errors.Is(err, fs.ErrNotExist): // the upkeep goes on meanwhile
		case err != nil:
			return err
		case info.IsDir():
			g["folders"]++
		case strings.HasPrefix(info.Name(), "catalog.db"):
			g[info.Name()+", KiB"] = float64(info.Size()) / 1024
		default:
			g["files"]++
			g["files, KiB"] += float64(info.Size()) / 1024
		}
		return nil
	})
}

func (g gauges) measureCatalog(t *testing.T, path string) (err error) {
	catalog, err := sql.Open("sqlite", "file:"+filepath.ToSlash(path)+"?mode=ro&_pragma=busy_timeout(5000)")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, catalog.Close()) }()
	var tables string
	if err := catalog.QueryRowContext(t.Context(), `SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table'`).Scan(&tables); err != nil {
		return err
	}
	for name := range strings.FieldsSeq(tables) {
		var rows float64
		if err := catalog.QueryRowContext(t.Context(), `SELECT COUNT(*) FROM `+name).Scan(&rows); err != nil {
			return err
		}
		g["rows of "+name] = rows
	}
	return nil
}
