package access

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
)

// The schemes that need no opener. An internal stage's URL holds an id and not
// a path, so its files keep their identity when the lake's folder is moved.
const (
	InternalScheme = "internal"
	fileScheme     = "file"
)

// IsBuiltIn reports whether a URL scheme is one that the lake serves itself.
func IsBuiltIn(scheme string) bool { return scheme == InternalScheme || scheme == fileScheme }

// InternalURL returns the URL of the internal stage with that id.
func InternalURL(id string) string { return InternalScheme + "://" + id + "/" }

// IsInternal reports whether the lake holds the files at a stage's URL.
func IsInternal(url string) bool { return strings.HasPrefix(url, InternalScheme+"://") }

// IsLocal reports whether a stage's URL is that of a local folder.
func IsLocal(url string) bool { return strings.HasPrefix(url, fileScheme+"://") }

// IsURL tells a URL from a table's stage or a quoted name, which may hold anything.
func IsURL(reference string) bool {
	scheme, _, found := strings.Cut(reference, "://")
	return found && !strings.ContainsAny(scheme, `%"`)
}

// CanonicalURL gives a folder's path or URL the one spelling by which its files
// are remembered. It ends in a slash, and has no percent escapes.
func CanonicalURL(location string) (string, error) {
	scheme, rest, hasScheme := strings.Cut(location, "://")
	if !hasScheme {
		return fileURL(location)
	}
	scheme = strings.ToLower(scheme)
	if scheme == fileScheme {
		return fileURL(rest)
	}
	host, _, _ := strings.Cut(rest, "/")
	if strings.Contains(host, "@") || strings.Contains(rest, "?") {
		return "", fmt.Errorf("the %s URL has credentials or a query, which would be stored; give them as its credentials", scheme)
	}
	return withFinalSlash(scheme + "://" + rest), nil
}

func fileURL(path string) (string, error) {
	absolute, err := filepath.Abs(LocalPath(path))
	if err != nil {
		return "", err
	}
	return withFinalSlash(fileScheme + ":///" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")), nil
}

func withFinalSlash(url string) string { return strings.TrimSuffix(url, "/") + "/" }

// NormalizeScheme returns a URL as its cloud's events spell it: S3 has several schemes.
func NormalizeScheme(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	switch scheme {
	case "s3compat", "s3gov", "s3china":
		return "s3://" + rest
	default:
		return url
	}
}

// LocalPath drops the slash that a URL has before a Windows drive letter.
func LocalPath(path string) string {
	if bare := strings.TrimPrefix(path, "/"); filepath.VolumeName(bare) != "" {
		return filepath.FromSlash(bare)
	}
	return filepath.FromSlash(path)
}

// LocalFolder returns the path of a canonical URL, or "" if the URL is not a local one.
func LocalFolder(url string) string {
	path, isLocal := strings.CutPrefix(url, fileScheme+"://")
	if !isLocal {
		return ""
	}
	return filepath.Clean(LocalPath(path))
}

// RelativePath returns the path from one canonical URL to another, and whether
// the second is within the first. The path from a URL to itself is ".".
func RelativePath(outer, inner string) (path string, isWithin bool) {
	return placeOf(outer).pathTo(placeOf(inner))
}

// place is a canonical URL and, if that is local, its folder without symbolic links.
type place struct{ url, folder string }

func placeOf(url string) place {
	if !IsLocal(url) {
		return place{url: url}
	}
	return place{url: url, folder: resolveLinks(LocalFolder(url))}
}

func (outer place) pathTo(inner place) (path string, isWithin bool) {
	if outer.folder == "" || inner.folder == "" {
		path, isWithin = strings.CutPrefix(NormalizeScheme(inner.url), NormalizeScheme(outer.url))
		return cmp.Or(strings.TrimSuffix(path, "/"), "."), isWithin
	}
	path, err := filepath.Rel(outer.folder, inner.folder)
	return filepath.ToSlash(path), err == nil && filepath.IsLocal(path)
}

// resolveLinks resolves as much of a path as it can. The rest is missing, so that a
// write would make it there, or is out of reach, so that any use of it fails.
func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(resolveLinks(parent), filepath.Base(path))
}
