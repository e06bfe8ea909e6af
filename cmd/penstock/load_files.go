package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// findFiles returns a COPY for each folder, and for each pipe.MaxFiles of the
// files that are named in one folder. The COPY of a folder skips what is no
// data, such as _SUCCESS or a.csv.part. A named file always loads.
func findFiles(ctx context.Context, db *penstock.DB, paths []string) (copies []pipe.Copy, err error) {
	for _, path := range paths {
		folder, file, err := locate(ctx, db, path)
		if err != nil {
			return nil, err
		}
		if file != "" {
			copies = addFile(copies, folder.URL(), file)
			continue
		}
		found, err := hasFiles(ctx, folder)
		if err != nil {
			return nil, err
		}
		if found {
			copies = append(copies, pipe.Copy{From: folder.URL()})
		}
	}
	if len(copies) == 0 {
		return nil, errors.New("there is no file to load")
	}
	return copies, nil
}

// locate returns a path's folder, and the name in that folder if the path is a file's.
func locate(ctx context.Context, db *penstock.DB, path string) (folder *stage.Stage, file string, err error) {
	if path, err = realPath(path); err != nil {
		return nil, "", err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, "", err
	case info.Mode().IsRegular():
		path, file = filepath.Dir(path), filepath.Base(path)
	case !info.IsDir():
		return nil, "", fmt.Errorf("%s is neither a file nor a folder", path)
	}
	folder, err = db.Stage(ctx, "file://"+path)
	return folder, file, err
}

func addFile(copies []pipe.Copy, from, file string) []pipe.Copy {
	i := slices.IndexFunc(copies, func(c pipe.Copy) bool {
		return c.From == from && len(c.Files) > 0 && len(c.Files) < pipe.MaxFiles
	})
	if i < 0 {
		return append(copies, pipe.Copy{From: from, Files: []string{file}})
	}
	copies[i].Files = append(copies[i].Files, file)
	return copies
}

func hasFiles(ctx context.Context, folder *stage.Stage) (bool, error) {
	for _, err := range folder.List(ctx, "") {
		return err == nil, err
	}
	return false, nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
