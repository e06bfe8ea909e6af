package stage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// follow calls a method of root. A root refuses absolute links wherever they
// lead, so follow resolves one and tries again. That is safe against a link
// that changes meanwhile, as the second try goes through the root too.
func follow[T any](root *os.Root, name string, method func(string) (T, error)) (T, error) {
	result, err := method(name)
	if escapes(err) {
		if target, ok := resolveInside(root.Name(), name); ok {
			return method(target)
		}
	}
	return result, err
}

func resolveInside(dir, name string) (string, bool) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", false
	}
	// The end of the name may not exist yet, as when a file is being created.
	for name, rest := filepath.Clean(name), ""; name != "."; {
		target, err := filepath.EvalSymlinks(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			name, rest = filepath.Dir(name), filepath.Join(filepath.Base(name), rest)
			continue
		}
		if err == nil {
			target, err = filepath.Rel(dir, filepath.Join(target, rest))
		}
		return target, err == nil && filepath.IsLocal(target)
	}
	return "", false
}

// targetOf returns a path without its links. It is empty if the path has none,
// or leads nowhere inside the root.
func targetOf(root *os.Root, path string) string {
	if !hasLink(root, path) {
		return ""
	}
	target, ok := resolveInside(root.Name(), path)
	if !ok {
		return ""
	}
	return filepath.ToSlash(target)
}

func hasLink(root *os.Root, path string) bool {
	for name := filepath.Clean(path); name != "."; name = filepath.Dir(name) {
		if info, err := root.Lstat(name); err == nil && info.Mode().Type() == fs.ModeSymlink {
			return true
		}
	}
	return false
}

// openFolder ends the name in "/.", so that a pipe there fails instead of blocking.
func openFolder(root *os.Root, name string) (*os.Root, error) {
	return follow(root, filepath.Clean(name), func(name string) (*os.Root, error) {
		return root.OpenRoot(name + "/.")
	})
}
