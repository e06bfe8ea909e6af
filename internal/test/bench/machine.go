package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// peakMemory returns the most bytes that this process has had resident, or zero
// off Linux. It avoids getrusage, whose figure a child inherits from its parent.
func peakMemory() (int64, error) {
	if runtime.GOOS != "linux" {
		return 0, nil
	}
	var kib int64
	if _, err := fmt.Sscanf(procField("/proc/self/status", "VmHWM"), "%d kB", &kib); err != nil {
		return 0, fmt.Errorf("reading VmHWM in /proc/self/status: %w", err)
	}
	return kib << 10, nil
}

func describeMachine() string {
	return fmt.Sprintf("%s, %d cores, GOMAXPROCS=%d, %s/%s", cpuModel(), runtime.NumCPU(), runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH)
}

// goVersions gives the version of Go, and that of parquet-go if it is a peer in this run.
func (c config) goVersions() []string {
	versions := []string{runtime.Version()}
	build, ok := debug.ReadBuildInfo()
	if !ok || !slices.ContainsFunc(c.workloads, func(w workload) bool { return w.appends != nil }) {
		return versions
	}
	for _, module := range build.Deps {
		if module.Path == "github.com/parquet-go/parquet-go" {
			versions = append(versions, parquetGo+" "+module.Version)
		}
	}
	return versions
}

func cpuModel() string {
	if model := procField("/proc/cpuinfo", "model name"); model != "" {
		return model
	}
	return "unknown CPU"
}

// procField returns the value on a file's first "key: value" line, or "".
func procField(path, key string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
