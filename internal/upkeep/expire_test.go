package upkeep_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

var tenDays = table.Options{ExpireBy: "at", ExpireAfter: 10 * laketest.Day}

// loadHours loads one file, with a row for each number of hours since the clock's start.
func loadHours(l *laketest.Lake, path string, hours ...int) {
	var lines []string
	for _, n := range hours {
		at := laketest.Start.Add(time.Duration(n) * time.Hour)
		lines = append(lines, fmt.Sprintf("%d,%s", n, at.Format(time.DateTime)))
	}
	l.Put(path, strings.Join(lines, "\n"))
	l.Load(pipe.Copy{})
}

func TestCompactDeletesExactlyTheExpiredRows(t *testing.T) {
	const times = "1,2025-02-19 11:59:59.999999\n2,2025-02-19 12:00:00\n3,"
	for columnType, rows := range map[string]string{
		"TIMESTAMP_NTZ":    times,
		"TIMESTAMP_LTZ":    times,
		"TIMESTAMP_NTZ(0)": "1,2025-02-19 11:59:59\n2,2025-02-19 12:00:00\n3,",
		"TIMESTAMP_TZ(9)":  "1,2025-02-19 20:59:59.999999999 +09:00\n2,2025-02-19 04:00:00.000000001 -08:00\n3,",
		"DATE":             "1,2025-02-18\n2,2025-02-19\n3,",
	} {
		t.Run(columnType, func(t *testing.T) {
			l := laketest.Open(t, "", penstock.Options{}).Define("id INT, at "+columnType, tenDays)
			l.Put("a", rows)
			l.Load(pipe.Copy{})
			laketest.Check(t, l.T.Compact(t.Context()))
			laketest.Equal(t, l.Rows("id"), "2 3")
			l.Advance(12 * time.Hour)
			laketest.Check(t, l.T.Compact(t.Context()))
			laketest.Equal(t, l.Rows("id"), "3")
		})
	}
}

func TestRunExpiresAnIdleTableAndSparesRewriting(t *testing.T) {
	laketest.SQLiteOnly(t)
	synctest.Test(t, func(t *testing.T) {
		l := laketest.Open(t, "", penstock.Options{}).Define("id INT, at TIMESTAMP_NTZ")
		loadHours(l, "whole", 0, 1)
		loadHours(l, "partial", 2, 12, 27, 40, 100)
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- l.Run(ctx) }()
		synctest.Wait()
		laketest.Check(t, l.T.SetOptions(ctx, tenDays))

		for _, step := range []struct {
			limit int // in hours
			rows  string
		}{
			{0, "0 1 2 12 27 40 100"},
			{13, "2 12 27 40 100"}, // a whole file goes at once
			{26, "2 12 27 40 100"},
			{28, "40 100"}, // a row is over a day late, and every expired row goes with it
			{64, "40 100"},
			{65, "100"},
			{101, ""},
		} {
			l.Advance(laketest.Start.Add(tenDays.ExpireAfter + time.Duration(step.limit)*time.Hour).Sub(l.Now()))
			time.Sleep(time.Second) // the bubble's, in which Run has its turn
			synctest.Wait()
			laketest.Equal(t, l.Rows("id"), step.rows)
		}
		cancel()
		laketest.Check(t, <-done)
	})
}

func TestExpiryIsRefusedIfTheOptionGoesMeanwhile(t *testing.T) {
	dir := t.TempDir()
	r := &rig{Lake: laketest.Open(t, dir, penstock.Options{}).Define("id INT, at TIMESTAMP_NTZ", tenDays), t: t, dir: dir}
	loadHours(r.Lake, "a", -500, 0)
	wasInterrupted := false
	_, other := r.interrupted(func() {
		wasInterrupted = true
		r.ok(r.T.SetOptions(t.Context(), table.Options{}))
	})
	r.ok(other.Compact(t.Context()))
	laketest.Equal(t, wasInterrupted, true)
	laketest.Equal(t, r.Rows("id"), "-500 0")
	laketest.Equal(t, r.Stored(), 1)
}

func TestExpiryFollowsItsColumn(t *testing.T) {
	l, ctx := laketest.OnDisk(t, "id INT, at TIMESTAMP_NTZ", tenDays), t.Context()
	loadHours(l, "a", -500, 0)
	laketest.Check(t, l.T.RenameColumn(ctx, "at", "seen"))
	laketest.Says(t, l.T.DropColumn(ctx, "seen"), `rows expire by column "seen"`)
	l.Reopen(penstock.Options{})
	laketest.Check(t, l.T.Compact(ctx))
	laketest.Equal(t, l.Rows("id"), "0")

	columns := laketest.Columns("id INT, seen TIMESTAMP_NTZ")
	for says, options := range map[string]table.Options{
		`its option ExpireBy is "seen", not ""`:          {},
		"its option ExpireAfter is 240h0m0s, not 1h0m0s": {ExpireBy: "SEEN", ExpireAfter: time.Hour},
		"need each other":         {ExpireBy: "seen"},
		"below zero":              {ExpireBy: "seen", ExpireAfter: -1},
		`column "id" is INT`:      {ExpireBy: "id", ExpireAfter: 1},
		`there is no column "at"`: tenDays,
	} {
		laketest.Says(t, laketest.Err(l.CreateTable(ctx, "t", columns, options)), says)
	}
}
