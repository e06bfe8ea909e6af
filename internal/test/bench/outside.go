package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/penstock/penstock/format"
)

//go:embed testdata/outside.py
var outsideScript string

// The peers that the script times, by the names that it and the report have for them.
const (
	duckDB           = "DuckDB"
	clickHouse       = "ClickHouse"
	polars           = "Polars"
	pyArrow          = "PyArrow"
	pyArrowStreaming = "PyArrow, streaming"
	pyArrowWhole     = "PyArrow, whole table"
)

var everyLoader = []string{duckDB, clickHouse, polars, pyArrow}

// A request tells the script all that it knows of a workload.
type request struct {
	Peer      string            `json:"peer"`
	Path      string            `json:"path"`
	Origin    string            `json:"origin"` // the CSV to write Path from
	Format    string            `json:"format"`
	Columns   []requestedColumn `json:"columns"`
	Rows      int64             `json:"rows"`
	Multiline bool              `json:"multiline"`
	ParseOnly bool              `json:"parseOnly"`
}

type requestedColumn struct {
	Name string      `json:"name"`
	Type format.Type `json:"type"`
	Path string      `json:"path"` // if set, where the value is in a JSON document
}

func (c config) requestFor(w workload) request {
	r := request{
		Path:      filepath.Join(c.data, w.path),
		Format:    reflect.TypeOf(w.format).Name(),
		Rows:      w.rows(c.scale),
		Multiline: w.multiline,
		ParseOnly: w.parseOnly,
	}
	for _, column := range w.columns {
		r.Columns = append(r.Columns, requestedColumn{Name: column.Name, Type: column.Type})
	}
	for i, path := range w.jsonPaths {
		r.Columns[i].Path = path
	}
	return r
}

// runOutside runs an action of the script in a process of its own, and returns what it printed.
func (c config) runOutside(ctx context.Context, action string, r request) ([]byte, error) {
	encoded, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	var complaint bytes.Buffer
	python := command(ctx, r.ParseOnly, c.python, "-c", outsideScript, action, string(encoded))
	python.Stderr = &complaint
	out, err := python.Output()
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	return out, nil
}

// outsidePeersOf returns the other programs that this run times on a workload.
func (c config) outsidePeersOf(w workload) []string {
	if c.python == "" {
		return nil
	}
	return w.peers
}

func (c config) timePeer(ctx context.Context, w workload, peer string) (s sample, err error) {
	r := c.requestFor(w)
	r.Peer = peer
	out, err := c.runOutside(ctx, "time", r)
	if err != nil {
		return s, err
	}
	err = json.Unmarshal(out, &s)
	return s, err
}

// outsideVersions gives the name and version of each program that the run will time.
// It fails if one is missing.
func (c config) outsideVersions(ctx context.Context) ([]string, error) {
	var programs []string
	for _, w := range c.workloads {
		for _, peer := range c.outsidePeersOf(w) {
			if program, _, _ := strings.Cut(peer, ","); !slices.Contains(programs, program) {
				programs = append(programs, program)
			}
		}
	}
	var versions []string
	for _, program := range programs {
		version, err := c.runOutside(ctx, "version", request{Peer: program})
		if err != nil {
			return nil, fmt.Errorf("the peer %s is missing or does not start: %w", program, err)
		}
		versions = append(versions, fmt.Sprintf("%s %s", program, bytes.TrimSpace(version)))
	}
	return versions, nil
}

// convertInput has the usual writer of a workload's format write its origin's rows to path.
func convertInput(ctx context.Context, c config, w workload, path string) error {
	if c.python == "" {
		return errors.New("its input is written by PyArrow or fastavro, so it needs -python")
	}
	if err := prepareInput(ctx, c, *w.origin); err != nil {
		return err
	}
	r := c.requestFor(w)
	r.Path, r.Origin = path, filepath.Join(c.data, w.origin.path)
	_, err := c.runOutside(ctx, "write", r)
	return err
}
