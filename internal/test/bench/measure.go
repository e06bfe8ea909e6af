package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/stage"
)

// A result is every timed run of one workload.
type result struct {
	workload string
	ours     []sample
	peers    map[string][]sample
}

// measure alternates our runs with the peers', so that noise falls on both.
func measure(ctx context.Context, c config, w workload) (result, error) {
	r := result{workload: w.name, peers: map[string][]sample{}}
	j := job{Workload: w.name, Data: c.data, Rows: w.rows(c.scale), OneCore: c.parse, ParseOnly: c.parse}
	if err := warmUp(ctx, j, w); err != nil {
		return r, err
	}
	for range c.runs {
		s, err := j.spawn(ctx)
		if err != nil {
			return r, err
		}
		r.ours = append(r.ours, s)
		if name, other := c.ownPeerOf(w, j); name != "" {
			if s, err = other.spawn(ctx); err != nil {
				return r, err
			}
			r.peers[name] = append(r.peers[name], s)
		}
		if command := c.peersOf(w); command != nil {
			if err := r.runPeers(ctx, command); err != nil {
				return r, fmt.Errorf("peers: %w", err)
			}
		}
	}
	if c.cpuProfile == "" {
		return r, nil
	}
	j.CPUProfile = c.cpuProfile
	_, err := j.spawn(ctx)
	return r, err
}

// warmUp brings the input into the page cache. It goes on while a file is so
// new that its version is weak, because COPY reads such a file twice.
func warmUp(ctx context.Context, j job, w workload) error {
	if w.appends != nil {
		return nil
	}
	deadline := time.Now().Add(30 * time.Second)
	for {
		if _, err := j.spawn(ctx); err != nil {
			return err
		}
		path, err := findWeakFile(ctx, j.Data, w.path)
		if err != nil || path == "" {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s keeps changing, or its time is in the future", path)
		}
	}
}

func findWeakFile(ctx context.Context, dir, prefix string) (string, error) {
	for file, err := range stage.New("input", dir, stage.Local(dir, nil)).List(ctx, prefix) {
		if err != nil || file.Weak {
			return file.Path, err
		}
	}
	return "", nil
}

// ownPeerOf returns another job of ours that a workload's is compared with, or no name.
func (c config) ownPeerOf(w workload, j job) (name string, _ job) {
	switch {
	case c.oneCore:
		name, j.OneCore = "one core", true
	case w.appends != nil:
		name, j.ParquetGo = "parquet-go", true
	case w.plain != nil:
		name, j.Workload, j.Rows = "plain", w.plain.name, w.plain.rows(c.scale)
	}
	return name, j
}

// peersOf returns the command that times other loaders on a workload, or nil.
func (c config) peersOf(w workload) []string {
	switch {
	case w.appends != nil:
		return nil
	case c.parse:
		return append(c.outside("parse", filepath.Join(c.data, w.path)), w.declared()...)
	case (w.origin != nil || w.name == "paths") && c.python != "":
		return c.outside("time", filepath.Join(c.data, w.path))
	case w.origin == nil && w.selects == nil && w.plain == nil && len(c.peers) > 0:
		return slices.Concat(c.peers, []string{c.data, w.name})
	}
	return nil
}

func (r *result) runPeers(ctx context.Context, args []string) error {
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return err
	}
	return r.addPeers(string(out))
}

// addPeers reads what one run of the peers' command printed.
func (r *result) addPeers(output string) error {
	for line := range strings.SplitSeq(strings.TrimSpace(output), "\n") {
		var peer string
		var s sample
		if _, err := fmt.Sscanln(line, &peer, &s.Seconds, &s.OutputBytes); err != nil {
			return fmt.Errorf(`%q is not "peer seconds output_bytes": %w`, line, err)
		}
		r.peers[peer] = append(r.peers[peer], s)
	}
	return nil
}
