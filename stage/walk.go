package stage

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// listPage is the usual number of files in a page.
const listPage = 10_000

// A backend keeps no state between the pages of a listing, and to read a large folder
// again for each page would take quadratic time. So a page's token carries the names that
// are still to be listed in each folder where the page ended. Names are small, and only
// one page of them is described at a time. A reader that cannot describe a file by its name
// has its folder read again, and gets pages that are long enough to pay for that.

// folderReader reads the next part of one folder of a tree, whose path is "" or ends
// in "/". names are what is left of the folder, or empty if it has not been read.
type folderReader func(w *walk, folder string, names nameList) (folderPart, error)

// folderPart is some of a folder. Its paths come before those of any later part.
type folderPart struct {
	// entries are the files and folders that the walk wants, in any order, with whole
	// paths. A folder is a File that has only a Path, ending in "/". With a Target
	// too, it is a link that is listed and not entered.
	entries []File
	names   nameList // of this part and the later ones
	later   nameList // empty if this part is the last
	reread  int      // how many names the next page must read again
}

// nameList is names in byte order, each followed by "/".
type nameList string

func newNameList(names []string) nameList {
	slices.Sort(names)
	return nameList(strings.Join(append(names, ""), "/"))
}

// cut returns the first n names, or a few more. A folder "a" is listed after a
// file "a.csv", so the two are never parted.
func (l nameList) cut(n int) (first []string, rest nameList) {
	var lastFolder string // the greatest path that one of the names could have
	for l != "" {
		end := strings.IndexByte(string(l), '/')
		asFolder := string(l[:end+1])
		name := asFolder[:end]
		if len(first) >= n && name > lastFolder {
			break
		}
		first = append(first, name)
		lastFolder = max(lastFolder, asFolder)
		l = l[end+1:]
	}
	return first, l
}

// tokenSeparator is in no path. A token is the last path of its page, and then pairs
// of a folder and its names.
const tokenSeparator = "\x00"

// walk lists one page of a tree of folders as if it were a flat set of paths.
type walk struct {
	ctx      context.Context
	read     folderReader
	prefix   string
	pageSize int

	after   string              // the last path of the page before
	carried map[string]nameList // from the page before, by folder
	page    []File
	left    []string // the pairs for the next token
}

func (w *walk) run(token string) (page []File, next string, err error) {
	w.resume(token)
	full, err := w.visit("", 0)
	switch {
	case err != nil:
		return nil, "", err
	case full:
		last := w.page[len(w.page)-1].Path
		return w.page, strings.Join(append([]string{last}, w.left...), tokenSeparator), nil
	}
	return w.page, "", nil
}

func (w *walk) resume(token string) {
	fields := strings.Split(token, tokenSeparator)
	w.after = fields[0]
	w.carried = map[string]nameList{}
	for pairs := fields[1:]; len(pairs) >= 2; pairs = pairs[2:] {
		if folder, names := pairs[0], pairs[1]; strings.HasSuffix(names, "/") {
			w.carried[folder] = nameList(names)
		}
	}
	// Each page copies its token, so a very long token needs a longer page to stay linear.
	const longToken = 4 << 20
	w.pageSize *= 1 + len(token)/longToken
}

// room returns how many more files would fill the page.
func (w *walk) room() int { return max(w.pageSize-len(w.page), 0) }

// visit adds a folder's files to the page, and says if one did not fit.
func (w *walk) visit(folder string, rereadAbove int) (full bool, err error) {
	for names := w.carried[folder]; ; {
		if err := w.ctx.Err(); err != nil {
			return false, err
		}
		part, err := w.read(w, folder, names)
		if folder != "" && errors.Is(err, ErrNotFound) {
			return false, nil // removed since its parent was read
		}
		if err != nil {
			return false, err
		}
		full, err := w.add(part.entries, rereadAbove+part.reread)
		if full {
			w.left = append(w.left, folder, string(part.names))
		}
		if full || err != nil || part.later == "" {
			return full, err
		}
		names = part.later
	}
}

// add is visit for the entries of one part of a folder.
func (w *walk) add(entries []File, reread int) (full bool, err error) {
	// The "/" that ends a folder's path sorts it where its files belong.
	slices.SortFunc(entries, func(a, b File) int { return strings.Compare(a.Path, b.Path) })

	limit := w.pageSize * (1 + reread/listPage)
	w.page = slices.Grow(w.page, len(entries))
	for _, entry := range entries {
		switch {
		case isPlaceholder(entry.Path) && entry.Target == "":
			if !w.wantsFolder(entry.Path) {
				continue
			}
			if full, err := w.visit(entry.Path, reread); full || err != nil {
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
