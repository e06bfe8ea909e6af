package access

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/penstock/penstock/internal/localfile"
	"github.com/penstock/penstock/stage"
)

// MayBeUnfinished reports whether a stage can show a file before its writer has
// finished. Where a file appears whole, no writer needs a temporary name.
func MayBeUnfinished(stageURL string, file stage.File) bool {
	return IsLocal(stageURL) || (file.InPlace && !IsInternal(stageURL))
}

// Root is the URL of a stage, as it is spelled and without symbolic links.
type Root struct{ URL, Real string }

// RootOf resolves the links in a stage's URL. A folder that is missing, or out
// of reach, has no files to tell apart, and keeps its spelling.
func RootOf(url string) Root {
	if !IsLocal(url) {
		return Root{url, url}
	}
	dir, err := filepath.EvalSymlinks(LocalFolder(url))
	if err != nil {
		return Root{url, url}
	}
	resolved, err := CanonicalURL(dir)
	if err != nil {
		return Root{url, url}
	}
	return Root{url, resolved}
}

// RealURL returns the one URL that all the paths to a file share.
func (r Root) RealURL(file stage.File) string {
	if file.Target != "" {
		return r.Real + file.Target
	}
	return r.Real + file.Path
}

// LinkedURL returns the RealURL if a link leads to the file, and else "".
func (r Root) LinkedURL(file stage.File) string {
	if r.Real == r.URL && file.Target == "" {
		return ""
	}
	return r.RealURL(file)
}

// ArrivedSince reports whether a file was written or put in its stage at that
// time or later. A local file may have been copied in with an older time, as
// cp -p, rsync and tar leave it.
func (r Root) ArrivedSince(file stage.File, since time.Time) (bool, error) {
	if !file.Modified.Before(since) {
		return true, nil
	}
	if !IsLocal(r.URL) {
		return false, nil
	}
	created, err := localfile.Created(filepath.Join(LocalFolder(r.URL), filepath.FromSlash(file.Path)))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !created.Before(since), err
}
