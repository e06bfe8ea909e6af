package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/stage"
)

// folder holds a table's metadata and delete files, beside its data files. As a target it has
// the layout of Iceberg's Hadoop tables: whoever creates v<n>.metadata.json has version n.
type folder struct {
	data     *stage.Stage
	tableID  string
	location string // of the table, as engines spell it
}

const (
	hintFile       = "version-hint.text"
	metadataSuffix = ".metadata.json"
)

// versioned matches the names that metadataName, avroName and deletesName give.
var versioned = regexp.MustCompile(`^v(\d{1,18})(\.metadata\.json|-[0-9a-f-]{36}(\.avro|-deletes\.parquet))$`)

func metadataName(version int64) string { return fmt.Sprintf("v%d%s", version, metadataSuffix) }
func avroName(version int64) string     { return fmt.Sprintf("v%d-%s.avro", version, catalog.NewID()) }

func deletesName(version int64) string {
	return fmt.Sprintf("v%d-%s-deletes.parquet", version, catalog.NewID())
}

// versionOf returns the version that a file was written for, or 0 if its name does not say.
func versionOf(name string) (version int64) {
	if match := versioned.FindStringSubmatch(name); match != nil {
		version, _ = strconv.ParseInt(match[1], 10, 64) // 18 digits fit
	}
	return version
}

// unneeded returns those of the files that neither this state nor any later one has.
// Among them is what a crash or a lost race left.
func (s *state) unneeded(names []string) []string {
	needs := s.needs()
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		version := versionOf(name)
		isRecent := strings.HasSuffix(name, metadataSuffix) && version >= s.Snapshots[0].Version
		return version == 0 || version > s.Version || needs[name] || isRecent
	})
}

func newFolder(l *lake.Lake, tableID string) folder {
	return folder{stage.New("data", "", l.Data), tableID, forEngines(l.Locate(tableID))}
}

// forEngines respells a path, or a stage's URL.
func forEngines(location string) string {
	switch scheme, rest, isURL := strings.Cut(location, "://"); {
	case !isURL:
		return filepath.ToSlash(location)
	case scheme == "s3compat", scheme == "s3gov", scheme == "s3china":
		return "s3://" + rest
	case scheme == "gcs":
		return "gs://" + rest
	case scheme == "azure":
		host, rest, _ := strings.Cut(rest, "/")
		container, path, _ := strings.Cut(rest, "/")
		return "abfss://" + container + "@" + strings.Replace(host, ".blob.", ".dfs.", 1) + "/" + path
	default:
		return location
	}
}

func (f folder) path(name string) string   { return f.tableID + "/metadata/" + name }
func (f folder) locate(name string) string { return f.locateData(f.path(name)) }

// locateData takes a path within the lake's data.
func (f folder) locateData(path string) string {
	return f.location + strings.TrimPrefix(path, f.tableID)
}

func (f folder) list(ctx context.Context) (names []string, err error) {
	prefix := f.path("")
	for file, err := range f.data.List(ctx, prefix) {
		if errors.Is(err, stage.ErrNotFound) {
			break
		} else if err != nil {
			return nil, err
		}
		names = append(names, strings.TrimPrefix(file.Path, prefix))
	}
	return names, nil
}

func (f folder) read(ctx context.Context, name string) ([]byte, error) {
	file, err := f.data.Get(ctx, f.path(name))
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(file)
	return content, errors.Join(err, file.Close())
}

func (f folder) write(ctx context.Context, name string, content []byte) error {
	_, err := f.data.Put(ctx, f.path(name), bytes.NewReader(content))
	return err
}

func (f folder) delete(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := f.data.Remove(ctx, f.path(name)); err != nil && !errors.Is(err, stage.ErrNotFound) {
			return err
		}
	}
	return nil
}

func (f folder) show(ctx context.Context, s *state) error {
	if s.Phase == forcing {
		names, err := f.list(ctx)
		if err != nil {
			return err
		}
		if err := f.delete(ctx, slices.DeleteFunc(names, func(name string) bool { return !isForeignMetadata(name) })...); err != nil {
			return err
		}
	}
	_, err := f.data.PutIfAbsent(ctx, f.path(metadataName(s.Version)), bytes.NewReader(s.Metadata))
	if errors.Is(err, stage.ErrExists) {
		err = f.compare(ctx, s)
	}
	if err != nil {
		return err
	}
	hint, err := f.hint(ctx)
	if err != nil {
		return err
	} else if hint > s.Version && s.Phase != forcing {
		return foreign("%s names a version that the lake's catalog has no record of", f.locate(hintFile))
	}
	return f.write(ctx, hintFile, strconv.AppendInt(nil, s.Version, 10))
}

// hint returns the version that readers are pointed to, or 0 if there is none.
func (f folder) hint(ctx context.Context) (int64, error) {
	content, err := f.read(ctx, hintFile)
	switch {
	case errors.Is(err, stage.ErrChanged):
		return 0, errAgain
	case errors.Is(err, stage.ErrNotFound):
		return 0, nil
	case err != nil:
		return 0, err
	}
	version, err := strconv.ParseInt(strings.TrimSpace(string(content)), 10, 64)
	if err != nil {
		return 0, nil //nolint:nilerr // a damaged hint points nowhere, and the caller writes it again
	}
	return version, nil
}

func isForeignMetadata(name string) bool {
	return versionOf(name) == 0 && (strings.HasSuffix(name, metadataSuffix) || strings.HasSuffix(name, metadataSuffix+".gz"))
}

func (f folder) compare(ctx context.Context, s *state) error {
	name := metadataName(s.Version)
	content, err := f.read(ctx, name)
	if err == nil && !bytes.Equal(content, s.Metadata) {
		return foreign("%s is not what this lake wrote", f.locate(name))
	}
	return err
}

func (f folder) check(ctx context.Context, s *state, names []string) (view, error) {
	for _, name := range names {
		if isForeignMetadata(name) || strings.HasSuffix(name, metadataSuffix) && versionOf(name) > s.Version {
			return view{}, foreign("the lake's catalog has no record of %s", f.locate(name))
		}
	}
	var hint int64
	err := f.compare(ctx, s)
	if err == nil {
		hint, err = f.hint(ctx)
	}
	// A backend cannot replace a file on a condition, so a publisher that woke late may have
	// set the hint back. This one may be that late too, so it looks again afterwards.
	if errors.Is(err, stage.ErrNotFound) || err == nil && hint != s.Version {
		err = again(f.show(ctx, s))
	}
	return view{metadataLocation: f.locate(metadataName(s.Version))}, err
}

func (folder) latest(_ context.Context, names []string) (version int64, _ error) {
	for _, name := range names {
		version = max(version, versionOf(name))
	}
	return version, nil
}

func (f folder) remove(ctx context.Context) error { return f.delete(ctx, hintFile) }
