package laketest

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// FilesWith returns the files under a folder that have a text in any byte: as it is, in
// base64, in a page of Parquet, or in a deflated block of Avro. Their paths are relative.
func FilesWith(dir, text string) (paths []string, err error) {
	spellings := append(base64Spellings(text), text)
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		switch filepath.Ext(path) {
		case ".parquet":
			values, err := parquetValues(content)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			content = append(content, values...)
		case ".avro":
			content = append(content, inflateAnywhere(content)...)
		}
		if slices.ContainsFunc(spellings, func(s string) bool { return bytes.Contains(content, []byte(s)) }) {
			paths = append(paths, strings.TrimPrefix(path, dir+string(filepath.Separator)))
		}
		return nil
	})
	return paths, err
}

// base64Spellings has one for each place that the text can have among groups of three bytes.
func base64Spellings(text string) (spellings []string) {
	for skipped := range 3 {
		rest := text[skipped:]
		spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
	}
	return spellings
}

func parquetValues(content []byte) (all []byte, err error) {
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	for _, group := range file.RowGroups() {
		for _, chunk := range group.ColumnChunks() {
			all, err = appendPages(all, chunk.Pages())
			if err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

func appendPages(all []byte, pages parquet.Pages) (_ []byte, err error) {
	defer func() { err = errors.Join(err, pages.Close()) }()
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return nil, err
		}
		if dictionary := page.Dictionary(); dictionary != nil {
			page = dictionary.Page()
		}
		values := page.Data()
		data, _ := values.Data()
		all = append(all, data...)
	}
}

// inflateAnywhere takes each byte for the start of a deflated block.
func inflateAnywhere(content []byte) []byte {
	var all bytes.Buffer
	r := flate.NewReader(nil)
	for start := range content {
		if r.(flate.Resetter).Reset(bytes.NewReader(content[start:]), nil) == nil {
			_, _ = all.ReadFrom(r) // most starts are false, and fail at once
		}
	}
	return all.Bytes()
}
