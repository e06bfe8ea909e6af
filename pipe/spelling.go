package pipe

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/penstock/penstock/internal/access"
)

// isRooted reports whether a path is a URL or an absolute path, and so is not relative to a stage.
func isRooted(path string) bool {
	return access.IsURL(path) || filepath.IsAbs(path) || strings.HasPrefix(path, "/")
}

// respell returns advice on a path that cannot be the pipe's as it is spelled, and
// the path that was probably meant, if any. Both are empty for any other path.
func (s *pipeSnapshot) respell(path string) (spelling, advice string) {
	const rule = "paths are relative to the stage"
	location, prefix := s.state.Definition.Location, s.copy.Prefix
	switch {
	case isRooted(path):
		spelling = pathWithin(location, path)
		if spelling == "" { // the path is not shown, since a URL may hold a secret
			return "", fmt.Sprintf("%s, and this one is not under the stage's location, %q", rule, location)
		}
	case strings.HasPrefix(path, "@"+s.copy.From+"/"):
		spelling = strings.TrimPrefix(path, "@"+s.copy.From+"/")
	case !strings.HasPrefix(path, prefix):
		spelling = joinPrefix(prefix, path)
		return spelling, fmt.Sprintf("the pipe takes only paths that start with %q; %s, so a file of that name under the prefix is spelled %q",
			prefix, rule, spelling)
	default:
		return "", ""
	}
	return spelling, fmt.Sprintf("%s, so spell this one %q", rule, spelling)
}

// pathWithin returns the path from a stage's URL to a URL or an absolute path, or "" if there is none.
func pathWithin(location, rooted string) string {
	if access.IsURL(rooted) {
		rooted, _, _ = strings.Cut(rooted, "?") // a signature
	}
	url, err := access.CanonicalURL(rooted)
	if err != nil {
		return ""
	}
	path, isWithin := access.RelativePath(location, url)
	if !isWithin || path == "." {
		return ""
	}
	return path
}

// joinPrefix takes a path relative to the prefix, which may end in the first letters of the file's name.
func joinPrefix(prefix, path string) string {
	folder := prefix[:strings.LastIndexByte(prefix, '/')+1]
	if strings.HasPrefix(folder+path, prefix) {
		return folder + path
	}
	return prefix + "/" + path
}
