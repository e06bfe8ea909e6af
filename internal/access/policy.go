package access

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/penstock/penstock/stage"
)

// A policy says which paths of a stage are out of reach, and what a listing does
// about them. A guard enforces it.
type policy interface {
	// forbids reports whether a path may not be read, written or deleted.
	forbids(path string) bool
	// hides reports whether listings and events leave a path out.
	hides(path string) bool
	// refusesListing reports whether a prefix may not be listed or watched at all.
	refusesListing(prefix string) bool
	// refusal is the error for a forbidden path or a refused prefix.
	refusal(path string) error
}

// lakeFolders are the folders within a stage that hold the lake itself. A COPY
// would otherwise load the lake's files, and Purge would delete them. They are not
// the user's files, so listings leave them out. Each path ends in "/".
type lakeFolders []string

func (f lakeFolders) forbids(path string) bool { return isInAny(f, path) }
func (f lakeFolders) hides(path string) bool   { return isInAny(f, path) }
func (lakeFolders) refusesListing(string) bool { return false }

func (lakeFolders) refusal(path string) error {
	return fmt.Errorf("%w: %q is in the lake's own folder", stage.ErrInvalidPath, path)
}

// blockedFolders are the folders within a stage that its integration blocks. They
// hold the user's files, none of which may vanish silently, so a listing that could
// reach them is refused. Each path ends in "/".
type blockedFolders []string

func (f blockedFolders) forbids(path string) bool { return isInAny(f, cleanKey(path)) }
func (blockedFolders) hides(string) bool          { return false }

func (f blockedFolders) refusesListing(prefix string) bool {
	prefix = cleanKey(prefix)
	isSelected := func(folder string) bool { return strings.HasPrefix(folder, prefix) }
	return isInAny(f, prefix) || slices.ContainsFunc(f, isSelected)
}

func (blockedFolders) refusal(string) error {
	return deny("the stage's integration blocks that, or some of it; see its STORAGE_BLOCKED_LOCATIONS")
}

func isInAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path, folder) })
}

// cleanKey returns a path as storage with real folders reads it, where "a//b"
// and "./a/b" are "a/b".
func cleanKey(key string) string {
	folder, name := path.Split(key)
	return strings.TrimLeft(path.Clean("/"+folder)+"/", "/") + name
}

// overlap is how a stage lies to the lake's own folders.
type overlap struct {
	folders    lakeFolders // those within the stage
	isReserved bool        // the stage is a folder of the lake, or lies among the lake's files
}

// overlapOf takes the URL of a stage. It resolves the links of each URL once, since every poll of a pipe comes here.
func (m *Manager) overlapOf(url string) (o overlap) {
	stagePlace := placeOf(url)
	for _, folder := range m.config.LakeFolders {
		lakePlace := placeOf(folder)
		if path, isWithin := stagePlace.pathTo(lakePlace); isWithin {
			o.folders = append(o.folders, path+"/")
		}
		path, isWithin := lakePlace.pathTo(stagePlace)
		top, _, _ := strings.Cut(path, "/")
		if isWithin && (top == "." || slices.Contains(m.config.ReservedFolders, top)) {
			o.isReserved = true
		}
	}
	return o
}

// MatchLakeFiles returns a test of whether a path of the stage at a URL is in one of the lake's folders.
func (m *Manager) MatchLakeFiles(url string) func(path string) bool {
	folders := m.overlapOf(url).folders
	return func(path string) bool { return len(folders) > 0 && folders.hides(cleanKey(path)) }
}
