package spill

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/penstock/penstock/internal/budget"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// randomRecords have many equal keys, keys that are the start of others, and a few long rows.
func randomRecords(random *rand.Rand, n int) []Record {
	records := make([]Record, n)
	for i := range records {
		key := make([]byte, random.IntN(3)*8)
		for range random.IntN(4) {
			key = append(key, byte(random.IntN(3)))
		}
		row := fmt.Append(nil, i)
		if random.IntN(200) == 0 {
			row = append(row, make([]byte, 3000)...)
		}
		records[i] = Record{Key: key, Row: row}
	}
	return records
}

func addAll(ctx context.Context, s *Sorter, records []Record) error {
	for _, r := range records {
		if !s.Wants(r.Key) {
			continue
		}
		if err := s.Add(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

func someRecords() []Record { return randomRecords(rand.New(rand.NewPCG(1, 1)), 5000) }

func TestSorterIsAStableSort(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		memory := budget.New(1 << (12 + seed%12))
		records := randomRecords(random, random.IntN(4000))
		s := NewPool(memory, t.TempDir()).NewSorter()
		wanted := len(records)
		if random.IntN(2) == 0 {
			wanted /= 1 + random.IntN(50)
			s.KeepFirst(int64(wanted))
		}
		check(t, addAll(t.Context(), s, records))

		slices.SortStableFunc(records, func(a, b Record) int { return bytes.Compare(a.Key, b.Key) })
		read := 0
		for got, err := range s.Sorted(t.Context()) {
			check(t, err)
			if read < wanted && (!bytes.Equal(got.Key, records[read].Key) || !bytes.Equal(got.Row, records[read].Row)) {
				t.Fatalf("seed %d: record %d is %q, want %q", seed, read, got, records[read])
			}
			read++
		}
		if read < wanted || read > len(records) {
			t.Fatalf("seed %d: %d records of %d were read, want %d", seed, read, len(records), wanted)
		}
		s.Close()
		if now, _ := memory.Usage(); now != 0 {
			t.Fatalf("seed %d: %d bytes are still charged", seed, now)
		}
	}
}

func TestSortersShareAQuarterOfTheBudget(t *testing.T) {
	memory := budget.New(1 << 20)
	pool := NewPool(memory, t.TempDir())
	for range 8 {
		s := pool.NewSorter()
		defer s.Close()
		check(t, addAll(t.Context(), s, someRecords()))
	}
	if _, peak := memory.Usage(); peak == 0 || peak > memory.Limit()/4 {
		t.Fatalf("the peak is %d bytes of %d", peak, memory.Limit())
	}
}

func TestFileIsPrivateAndHasNoName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file keeps its name on Windows")
	}
	folder := t.TempDir()
	s := NewPool(budget.New(1<<16), filepath.Join(folder, "missing"), folder).NewSorter()
	defer s.Close()
	check(t, addAll(t.Context(), s, someRecords()))
	info, err := s.file.handle.Stat()
	check(t, err)
	names, err := os.ReadDir(folder)
	check(t, err)
	if info.Size() == 0 || info.Mode().Perm() != 0o600 || len(names) > 0 {
		t.Fatalf("the file has %d bytes and the mode %v, and the folder has %v", info.Size(), info.Mode(), names)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestFullDiskIsAClearError(t *testing.T) {
	s := NewPool(budget.New(1<<16), t.TempDir()).NewSorter()
	defer s.Close()
	check(t, addAll(t.Context(), s, someRecords()))
	s.file.writer.Reset(fullDisk{})
	err := addAll(t.Context(), s, someRecords())
	if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "cannot spill to disk") {
		t.Fatalf("the error is %v", err)
	}
}

func TestCancellationEndsAddingAndReading(t *testing.T) {
	pool := NewPool(budget.New(1<<16), t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := pool.NewSorter()
	defer s.Close()
	check(t, addAll(ctx, s, someRecords()))
	var last error
	for _, err := range s.Sorted(ctx) {
		cancel()
		last = err
	}
	if !errors.Is(last, context.Canceled) {
		t.Fatalf("reading ended with %v", last)
	}

	other := pool.NewSorter()
	defer other.Close()
	if err := addAll(ctx, other, someRecords()); !errors.Is(err, context.Canceled) {
		t.Fatalf("adding ended with %v", err)
	}
}
