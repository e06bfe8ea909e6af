package channel_test

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/google/uuid"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// sender appends one of two twins.
type sender func(c *channel.Channel, rows twins)

// bothWays runs a script with typed rows and again with their lines, and compares all that a user
// can see. The script returns the channel to flush, which must have some appends as columns.
func bothWays(t *testing.T, newLake func() *laketest.Lake, script func(*rig, sender) *channel.Channel) {
	t.Helper()
	var seen [2][]string
	for way := range seen {
		r, sent := rigOf(t, newLake()), 0
		c := script(r, func(c *channel.Channel, rows twins) {
			sent++
			if err := c.Append(r.ctx, strconv.Itoa(sent), [...]channel.Rows{rows.typed, rows.lines}[way]); err != nil {
				seen[way] = append(seen[way], err.Error())
			}
		})
		laketest.Equal(t, channel.TypedAppends(c) > 0, way == 0)
		commit := r.flush(c)
		seen[way] = slices.Concat(seen[way], []string{summary(commit)}, commit.Warnings, r.spelledRows())
		for _, reject := range r.rejects() {
			seen[way] = append(seen[way], fmt.Sprintf("%#v", *reject))
		}
		charged, _ := r.budget.Usage()
		laketest.Equal(t, charged, 0)
	}
	for i := range min(len(seen[0]), len(seen[1])) {
		if seen[0][i] != seen[1][i] {
			t.Fatalf("typed rows give\n%.400s\nand their lines give\n%.400s", seen[0][i], seen[1][i])
		}
	}
	laketest.Equal(t, len(seen[0]), len(seen[1]))
}

// scan returns the table's records as they now are.
func (r *rig) scan() (records []arrow.Record) {
	r.t.Helper()
	current, err := r.Table(r.ctx, "t")
	r.ok(err)
	scan, err := current.Scan(r.ctx)
	r.ok(err)
	defer scan.Release()
	for scan.Next() {
		scan.Record().Retain()
		records = append(records, scan.Record())
	}
	r.ok(scan.Err())
	return records
}

// spelledRows shows every digit and offset, and tells a NULL from JSON's null.
func (r *rig) spelledRows() (rows []string) {
	r.t.Helper()
	for _, record := range r.scan() {
		text, err := new(rowjson.Encoder).Record(nil, record)
		r.ok(err)
		rows = slices.AppendSeq(rows, strings.Lines(string(text)))
	}
	return rows
}

func TestTypedRowsLoadAsTheirLines(t *testing.T) {
	const appendsOfEach = 5
	for seed, declared := range []string{
		"INT", "INT NOT NULL", "INT NOT NULL DEFAULT 7", "INT AUTOINCREMENT", "NUMBER(5,2)", "NUMBER(18,2)", "NUMBER", "NUMBER(38,20)",
		"FLOAT", "BOOLEAN", "TEXT DEFAULT 'x'", "VARCHAR(3)", "BINARY(3)", "DATE", "TIME(3)", "TIMESTAMP", "TIMESTAMP(0)",
		"TIMESTAMP_TZ(9)", "TIMESTAMP_LTZ", "VARIANT", "VARIANT NOT NULL", "OBJECT", "ARRAY",
		"INT EXACT", "NUMBER(9,2) EXACT", "FLOAT EXACT", "TIMESTAMP EXACT", "TIMESTAMP_TZ EXACT",
	} {
		t.Run(declared, func(t *testing.T) {
			d := &dice{Rand: rand.New(rand.NewPCG(1, uint64(seed)))}
			var appends []twins
			for range appendsOfEach {
				for _, source := range everySource {
					appends = append(appends, source(d))
				}
			}
			newLake := func() *laketest.Lake {
				return declare(t, laketest.Open(t, "", penstock.Options{}), "id INT, v "+declared)
			}
			bothWays(t, newLake, func(r *rig, send sender) *channel.Channel {
				c := r.open("a")
				for _, rows := range appends {
					send(c, rows)
				}
				return c
			})
		})
	}
}

// declare is Lake.Define for columns whose types may also end in EXACT or AUTOINCREMENT.
func declare(t *testing.T, l *laketest.Lake, list string) *laketest.Lake {
	t.Helper()
	var columns []table.Column
	for declared := range strings.SplitSeq(list, ", ") {
		declared, isExact := strings.CutSuffix(declared, " EXACT")
		declared, counts := strings.CutSuffix(declared, " AUTOINCREMENT")
		c := laketest.Columns(declared)[0]
		c.Exact = isExact
		if counts {
			c.AutoIncrement = table.AutoIncrement{Start: 1, Step: 1}
		}
		columns = append(columns, c)
	}
	var err error
	l.T, err = l.CreateTable(t.Context(), "t", columns)
	laketest.Check(t, err)
	return l
}

type pair struct {
	A int
	B string
}

// pairs has a bad row if it reaches 1,000.
func pairs(from, n int) twins {
	rows := make([]pair, n)
	for i := range rows {
		rows[i] = pair{from + i, strconv.Itoa(from + i)}
	}
	return structTwins(rows...)
}

const pairColumns = "n INT AUTOINCREMENT, a INT, b VARCHAR(3), c TEXT DEFAULT 'c', at TIMESTAMP DEFAULT CURRENT_TIMESTAMP()"

func sendMixed(c *channel.Channel, send sender) {
	send(c, pairs(0, 10))
	send(c, textTwins(`{"a":10}`+"\n\nbad\n"+`{"a":11,"c":"own"}`))
	send(c, pairs(12, 10))
	send(c, pairs(22, 1))
	send(c, pairs(991, 10))
	send(c, pairs(23, 10))
	send(c, textTwins("bad"))
	send(c, pairs(33, 10))
}

func TestBufferedTypedRowsFollowTheirTable(t *testing.T) {
	for _, change := range []string{
		"SELECT 1",
		"ALTER TABLE t RENAME COLUMN a TO z",
		"ALTER TABLE t RENAME COLUMN a TO z; ALTER TABLE t RENAME COLUMN b TO a; ALTER TABLE t RENAME COLUMN z TO b",
		"ALTER TABLE t DROP COLUMN b",
		"ALTER TABLE t DROP COLUMN a; ALTER TABLE t DROP COLUMN b; ALTER TABLE t ADD COLUMN b INT",
		"ALTER TABLE t ADD COLUMN d INT DEFAULT 4",
		"ALTER TABLE t DROP COLUMN b; ALTER TABLE t ADD COLUMN b NUMBER(2,1)",
	} {
		for _, where := range []string{"here", "elsewhere"} {
			t.Run(change+" "+where, func(t *testing.T) {
				newLake := func() *laketest.Lake {
					return declare(t, laketest.Open(t, t.TempDir(), penstock.Options{}), pairColumns)
				}
				bothWays(t, newLake, func(r *rig, send sender) *channel.Channel {
					c, changer := r.open("a"), r.Lake
					if where == "elsewhere" {
						changer = r.Peer(penstock.Options{})
					}
					sendMixed(c, send)
					r.ok(laketest.Err(changer.Exec(r.ctx, change)))
					sendMixed(c, send)
					return c
				})
			})
		}
	}
}

func TestTypedRowsUnderEachOption(t *testing.T) {
	type wider struct{ A, Extra int }
	for name, options := range map[string]channel.Options{
		"Strict": {Strict: true}, "ByName": {Match: format.ByName}, "ByExactName": {Match: format.ByExactName}, "a pipe": {Pipe: "p"}, "evolving": {},
	} {
		t.Run(name, func(t *testing.T) {
			newLake := func() *laketest.Lake {
				return laketest.Open(t, "", penstock.Options{}).Define("A INT, B VARCHAR(3), c TEXT DEFAULT 'c'", table.Options{Evolve: name == "evolving"})
			}
			bothWays(t, newLake, func(r *rig, send sender) *channel.Channel {
				r.ok(laketest.Err(r.CreatePipe(r.ctx, "p", pipe.Copy{Into: "t", From: pipe.Streaming, Columns: []string{"a", "b"}})))
				options.MaxLag = time.Hour
				c := r.open("a", options)
				sendMixed(c, send)
				send(c, structTwins(make([]wider, 10)...))
				send(c, structTwins(make([]struct{ C string }, 10)...))
				sendMixed(c, send)
				return c
			})
		})
	}
}

func TestTypedRowsAndTextKeepTheirOrderAcrossBlocks(t *testing.T) {
	type long struct {
		A int
		B string `penstock:",omitzero"`
	}
	newLake := func() *laketest.Lake { return laketest.New(t, "a INT, b TEXT DEFAULT 'none'") }
	bothWays(t, newLake, func(r *rig, send sender) *channel.Channel {
		c, random, next := r.open("a"), rand.New(rand.NewPCG(1, 2)), 0
		for _, count := range []int{3000, 10, 2500, 3000, 9, 9, 500, 800, 800, 20} {
			rows := make([]long, count)
			for i := range rows {
				next++
				rows[i] = long{next, strings.Repeat("x", 500*random.IntN(3))}
			}
			both := structTwins(rows...)
			if next%2 == 1 || count == 2500 {
				both.typed = both.lines
			}
			send(c, both)
		}
		return c
	})
}

func TestAScanGoesBackAsColumns(t *testing.T) {
	const columns = "a NUMBER(9,2), b TIME(9), c TIMESTAMP(9), d TIMESTAMP_TZ(9), e VARIANT, f OBJECT"
	const row = `{"a":1.5,"b":"01:02:03.000000004","c":"1969-01-01 00:00:00.000000001","d":"2025-01-01T09:00:00.5-09:30","e":null,"f":{}}`
	from := rigOf(t, laketest.New(t, columns))
	c := from.open("a")
	from.ok(c.Append(from.ctx, "", lines(strings.Repeat(row+"\n{}\n", 6))))
	from.flush(c)
	bothWays(t, func() *laketest.Lake { return laketest.New(t, columns) }, func(r *rig, send sender) *channel.Channel {
		c := r.open("a")
		send(c, recordTwins(from.scan()[0].NewSlice(1, 12)))
		return c
	})
}

func TestCommonFieldsNeedNoParser(t *testing.T) {
	type event struct {
		ID    uuid.UUID
		Level level
		Price float64
		Score *float32
		Name  sql.NullString
		At    time.Time
		Day   time.Time
		Tags  []string
		Raw   []byte
	}
	r := rigOf(t, laketest.New(t, "id TEXT, level NUMBER, price NUMBER(9,2), score FLOAT, name TEXT, at TIMESTAMP, day DATE, tags ARRAY, raw BINARY, other INT"))
	c, at := r.open("a"), time.Date(2025, 3, 1, 1, 2, 3, 456789999, time.FixedZone("", 3600))
	one := &event{Level: 1, Price: 0.07, Score: new(float32(0.1)), At: at, Day: at, Tags: []string{"a"}, Raw: []byte{1}}
	r.ok(c.Append(r.ctx, "", channel.Structs(slices.Repeat([]*event{one}, 8)...)))
	laketest.Equal(t, channel.TypedAppends(c), 1)
	one.Raw[0], one.Tags[0], *one.Score = 2, "b", 2
	laketest.Equal(t, fmt.Sprint(r.flush(c).Warnings), `[values were rounded or cut to fit their type in: "at", "day"]`)
	r.has(strings.TrimSpace(strings.Repeat(uuid.Nil.String()+`|1|0.07|0.1|NULL|2025-03-01T01:02:03.456789|2025-03-01|["a"]|01|NULL `, 8)))
}

func TestManyTypedRowsAreRefusedAsFewAre(t *testing.T) {
	type text struct{ S string }
	r := rigOf(t, laketest.New(t, "s TEXT"))
	c := r.open("a")
	escaped := text{strings.Repeat("\x00", channel.MaxAppendSize/8/6)}
	laketest.Says(t, c.Append(r.ctx, "", channel.Structs(slices.Repeat([]text{escaped}, 8)...)), "append size limit")
	laketest.Says(t, c.Append(r.ctx, "", channel.Structs(append(slices.Repeat([]*text{{}}, 8), nil)...)), "row 9: it is a nil pointer")
	laketest.Says(t, c.Append(r.ctx, "", channel.Structs(make([]struct{ S func() }, 8)...)), `row 1: field "S"`)
	laketest.Says(t, c.Append(r.ctx, "", channel.Structs(make([]int, 8)...)), "int is not a struct")
}

func TestTypedRowsAreLoadedAgainWithoutThoseOfAFencedHandle(t *testing.T) {
	newLake := func() *laketest.Lake { return laketest.OnDisk(t, "a INT, b VARCHAR(3)") }
	bothWays(t, newLake, func(r *rig, send sender) *channel.Channel {
		kept, fenced := r.open("kept"), r.open("fenced")
		sendMixed(kept, send)
		send(fenced, pairs(500, 10))
		send(kept, structTwins(draw(20_000, func(i int) pair { return pair{i * i, strconv.Itoa(i % 1000)} })...))
		sendMixed(kept, send)
		rigOf(t, r.Peer(penstock.Options{})).open("fenced")
		t.Cleanup(func() { laketest.Is(t, laketest.Err(fenced.Flush(context.Background())), channel.ErrFenced) })
		return kept
	})
}

func TestARepeatedRequestOfTypedRowsLoadsOnce(t *testing.T) {
	r := rigOf(t, laketest.New(t, "a INT, b TEXT"))
	e := r.elastic()
	first := r.acked(e.AppendOnce(r.ctx, "id", pairs(0, 10).typed))
	again := r.acked(e.AppendOnce(r.ctx, "id", pairs(0, 10).typed))
	laketest.Equal(t, summary(r.committed(first.Wait(r.ctx))), "token= rows=10 rejected=0 replayed=0")
	laketest.Equal(t, summary(r.committed(again.Wait(r.ctx))), "token= rows=0 rejected=0 replayed=1")
	laketest.Equal(t, len(r.spelledRows()), 10)
}

func TestStrictTriesTheDefaultsOfTypedRows(t *testing.T) {
	type value struct{ V int }
	r := rigOf(t, laketest.New(t, "other INT"))
	rows, err := r.Exec(r.ctx, "CREATE TABLE numbered (id NUMBER(1,0) AUTOINCREMENT, v INT)")
	r.ok(err)
	rows.Release()
	numbered, err := r.Table(r.ctx, "numbered")
	r.ok(err)
	c, err := r.OpenChannel(r.ctx, numbered, "a", channel.Options{Strict: true})
	r.ok(err)
	r.ok(c.Append(r.ctx, "1", channel.Structs(value{})))
	r.flush(c)
	laketest.Says(t, c.Append(r.ctx, "2", channel.Structs(make([]value, 20)...)), "ID")
	r.ok(c.Append(r.ctx, "3", channel.Structs(make([]value, 8)...)))
	laketest.Equal(t, r.flush(c).RowsLoaded, 8)
}
