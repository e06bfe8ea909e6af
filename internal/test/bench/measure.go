package main

import (
	"context"
	"fmt"
	"time"

	"github.com/penstock/penstock/stage"
)

// parquetGo is the peer of the append workloads.
const parquetGo = "parquet-go"

// A result is every timed run of one workload.
type result struct {
	workload workload
	ours     []sample
	peers    map[string][]sample
}

// measure alternates our runs with the peers', so that noise falls on both.
func measure(ctx context.Context, c config, w workload) (result, error) {
	r := result{workload: w, peers: map[string][]sample{}}
	j := job{Workload: w.name, Data: c.data, Rows: w.rows(c.scale), OneCore: w.parseOnly, ParseOnly: w.parseOnly}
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
		for _, peer := range c.outsidePeersOf(w) {
			if s, err = c.timePeer(ctx, w, peer); err != nil {
				return r, fmt.Errorf("%s: %w", peer, err)
			}
			r.peers[peer] = append(r.peers[peer], s)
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
		name, j.ParquetGo = parquetGo, true
	case w.plain != nil:
		name, j.Workload, j.Rows = "plain", w.plain.name, w.plain.rows(c.scale)
	}
	return name, j
}
