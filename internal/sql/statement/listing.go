package statement

import (
	"context"
	"crypto/md5" //nolint:gosec // Snowflake's listings have it; it guards nothing
	"encoding/hex"
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/stage"
)

// takePattern takes a PATTERN, and returns nil if there is none.
func takePattern(o *options) *regexp.Regexp {
	pattern := o.text("PATTERN", "")
	if !o.has("PATTERN") {
		return nil
	}
	// Alone first, so that a stray bracket cannot break out of the anchors.
	compiled, err := regexp.Compile(pattern)
	if err == nil {
		compiled, err = regexp.Compile(`^(?s:` + bulkPattern(pattern) + `)$`)
	}
	if err != nil {
		o.refuse(o.take("PATTERN"), "a regular expression such as '.*[.]csv'")
	}
	return compiled
}

// stagedFiles are those of a stage that a path and a pattern select.
type stagedFiles struct {
	*stage.Stage
	at      location
	pattern *regexp.Regexp
}

// selectFiles takes the last of a statement's options.
func (s *Session) selectFiles(ctx context.Context, at location, o *options) (stagedFiles, error) {
	if err := s.locate(ctx, &at); err != nil {
		return stagedFiles{}, err
	}
	pattern := takePattern(o)
	if err := o.done(); err != nil {
		return stagedFiles{}, err
	}
	if at.isURL() {
		if err := s.noteExtension(at.Place, "a URL in place of a stage"); err != nil {
			return stagedFiles{}, err
		}
	}
	from, err := s.stageAt(ctx, at)
	return stagedFiles{from, at, pattern}, err
}

func (f stagedFiles) all(ctx context.Context) iter.Seq2[stage.File, error] {
	return func(yield func(stage.File, error) bool) {
		for file, err := range f.List(ctx, f.at.path) {
			if (err != nil || f.selects(file.Path)) && !yield(file, err) {
				return
			}
		}
	}
}

func (f stagedFiles) selects(path string) bool {
	return strings.HasPrefix(path, f.at.path) && (f.pattern == nil || f.pattern.MatchString(path))
}

// rows yields a row for each file. One that is removed meanwhile is passed over.
func (f stagedFiles) rows(ctx context.Context, rowOf func(stage.File) ([]any, error)) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		for file, err := range f.all(ctx) {
			if err != nil {
				yield(nil, err)
				return
			}
			if row, err := rowOf(file); !errors.Is(err, stage.ErrNotFound) && (!yield(row, err) || err != nil) {
				return
			}
		}
	}
}

// checksum is the MD5 of a file of an internal stage. Any other gives its
// version, which in a cloud is the ETag, so that listing downloads nothing.
func (f stagedFiles) checksum(ctx context.Context, file stage.File) (string, error) {
	if !access.IsInternal(f.URL()) {
		return file.Version, nil
	}
	content, err := f.Get(ctx, file.Path)
	if err != nil {
		return "", err
	}
	sum := md5.New() //nolint:gosec // as above
	_, err = io.Copy(sum, content)
	return hex.EncodeToString(sum.Sum(nil)), errors.Join(err, content.Close())
}

const listedTime = "Mon, 2 Jan 2006 15:04:05 GMT"

func (s *Session) parseList(p *syntax.Parser) statement {
	p.Next()
	at, o := s.parseLocation(p), parseOptions(p)
	return func(ctx context.Context) (*Result, error) {
		files, err := s.selectFiles(ctx, at, o)
		if err != nil {
			return nil, err
		}
		root := shownRoot(files.at, files.Stage)
		return streamed("name VARCHAR, size INT, md5 VARCHAR, last_modified VARCHAR", files.rows(ctx, func(file stage.File) ([]any, error) {
			sum, err := files.checksum(ctx, file)
			return []any{root + file.Path, file.Size, sum, file.Modified.UTC().Format(listedTime)}, err
		})), nil
	}
}

// directory is DIRECTORY(@stage).
func (s *Session) directory(ctx context.Context, at location) (*Result, error) {
	files, err := s.selectFiles(ctx, at, &options{})
	if err != nil {
		return nil, err
	}
	root := files.URL()
	if access.IsInternal(root) {
		root = "@" + files.at.stage + "/"
	}
	const columns = "RELATIVE_PATH VARCHAR, SIZE INT, LAST_MODIFIED TIMESTAMP_TZ, MD5 VARCHAR, ETAG VARCHAR, FILE_URL VARCHAR"
	return streamed(columns, files.rows(ctx, func(file stage.File) ([]any, error) {
		sum, err := files.checksum(ctx, file)
		return []any{file.Path, file.Size, file.Modified, sum, sum, root + file.Path}, err
	})), nil
}

func (s *Session) parseRemove(p *syntax.Parser) statement {
	p.Next()
	at, o := s.parseLocation(p), parseOptions(p)
	return func(ctx context.Context) (*Result, error) {
		files, err := s.selectFiles(ctx, at, o)
		if err != nil {
			return nil, err
		}
		root := shownRoot(files.at, files.Stage)
		return completed("name VARCHAR, result VARCHAR", files.rows(ctx, func(file stage.File) ([]any, error) {
			return []any{root + file.Path, "removed"}, files.Remove(ctx, file.Path)
		}))
	}
}

// completed is streamed for rows whose making changes something, and so must not wait for a reader.
func completed(columns string, rows iter.Seq2[[]any, error]) (*Result, error) {
	var all [][]any
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return listed(columns, all...), nil
}
