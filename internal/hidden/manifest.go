package hidden

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/penstock/penstock/stage"
)

// manifestStart is how the manifests of Redshift's UNLOAD and of S3 Inventory begin.
var manifestStart = regexp.MustCompile(`^\s*\{\s*("entries"\s*:\s*\[\s*\{\s*"url"\s*:\s*"s3://|"sourceBucket"\s*:\s*"[^"]*"\s*,\s*"destinationBucket")`)

// IsManifest reports whether a file is another tool's list of its data files. Since
// data may have such a name too, it reads the start of a file that has one.
func (r Rules) IsManifest(ctx context.Context, from stage.Backend, file stage.File) (bool, error) {
	name := strings.TrimSuffix(file.Path, ".json")
	if !strings.HasSuffix(name, "manifest") || file.Path == r.Prefix || r.spellsOut(file.Path, mark{last: len(name) - 1}) {
		return false, nil
	}
	start, err := readStart(ctx, from, file)
	if errors.Is(err, stage.ErrNotFound) || errors.Is(err, stage.ErrChanged) {
		return false, nil // that version cannot load either, and the load says why
	}
	if err != nil {
		return false, fmt.Errorf("file %q: %w", file.Path, err)
	}
	return manifestStart.Match(start), nil
}

func readStart(ctx context.Context, from stage.Backend, file stage.File) ([]byte, error) {
	const size = 256
	source, err := from.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	start, err := io.ReadAll(io.NewSectionReader(source, 0, min(file.Size, size)))
	return start, errors.Join(err, source.Close())
}
