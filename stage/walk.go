package stage

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// listPage is the usual number of files in a page.
const listPage = 10_000

// folderReader reads one folder of a tree, whose path is "" or ends in "/". It
// returns, in any order, the files and folders in it that the walk wants, with
// whole paths. A folder is a File that has only a Path, ending in "/". With a
// Target too, it is a link that is listed and not entered. It also returns how
// many names it had to read.
type folderReader func(w *walk, folder string) (entries []File, names int, err error)

// walk lists one page of a tree of folders as if it were a flat set of paths.
type walk struct {
	ctx      context.Context
	read     folderReader
	prefix   string
	after    string // the last path of the page before
	pageSize int
	page     []File
}

func (w *walk) run() (page []File, next string, err error) {
	full, err := w.visit("", 0)
	switch {
	case err != nil:
		return nil, "", err
	case full:
		return w.page, w.page[len(w.page)-1].Path, nil
	}
	return w.page, "", nil
}

// visit adds a folder's files to the page, and says if one did not fit.
func (w *walk) visit(folder string, namesAbove int) (full bool, err error) {
	if err := w.ctx.Err(); err != nil {
		return false, err
	}
	entries, names, err := w.read(w, folder)
	if folder != "" && errors.Is(err, ErrNotFound) {
		return false, nil // removed since its parent was read
	}
	if err != nil {
		return false, err
	}
	// The "/" that ends a folder's path sorts it where its files belong.
	slices.SortFunc(entries, func(a, b File) int { return strings.Compare(a.Path, b.Path) })

	// The next page must read these names again. Making a page at least as long
	// keeps the whole listing linear, with no state between pages.
	names += namesAbove
	limit := w.pageSize * (1 + names/listPage)
	w.page = slices.Grow(w.page, len(entries))
	for _, entry := range entries {
		switch {
		case isPlaceholder(entry.Path) && entry.Target == "":
			if !w.wantsFolder(entry.Path) {
				continue
			}
			if full, err := w.visit(entry.Path, names); full || err != nil {
				return full, err
			}
		case w.wantsFile(entry.Path), w.leadsThrough(entry):
			if len(w.page) >= limit {
				return true, nil
			}
			w.page = append(w.page, entry)
		}
	}
	return false, nil
}

// wants says whether a name is worth a closer look, be it a file or a folder.
func (w *walk) wants(path string) bool {
	return w.wantsFile(path) || w.wantsFolder(path+"/")
}

func (w *walk) wantsFile(path string) bool {
	return strings.HasPrefix(path, w.prefix) && path > w.after
}

func (w *walk) wantsFolder(path string) bool {
	// The root of a disk has this folder, which only the superuser can read.
	if path == "lost+found/" && !strings.HasPrefix(w.prefix, path) {
		return false
	}
	return (strings.HasPrefix(path, w.prefix) || strings.HasPrefix(w.prefix, path)) &&
		(path > w.after || strings.HasPrefix(w.after, path))
}

// names reports whether the prefix names a folder in full.
func (w *walk) names(folder string) bool { return strings.HasPrefix(w.prefix+"/", folder+"/") }

// leadsThrough reports whether the prefix lies behind a link that is not entered.
func (w *walk) leadsThrough(link File) bool {
	return isPlaceholder(link.Path) && strings.HasPrefix(w.prefix, link.Path) && link.Path > w.after
}

// onlyName returns the one name in a folder that can match, if the prefix
// leads on through it.
func (w *walk) onlyName(folder string) (string, bool) {
	rest, ok := strings.CutPrefix(w.prefix, folder)
	name, _, leadsOn := strings.Cut(rest, "/")
	return name, ok && leadsOn
}
