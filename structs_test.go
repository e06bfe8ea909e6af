package penstock_test

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// cents is a decimal of the kind that libraries have.
type cents int64

func (c cents) Value() (driver.Value, error) { return big.NewRat(int64(c), 100).FloatString(2), nil }

func (c *cents) Scan(from any) error {
	text, ok := from.(string)
	if !ok {
		return fmt.Errorf("cents from %T", from)
	}
	_, err := fmt.Sscanf(strings.Replace(text, ".", "", 1), "%d", (*int64)(c))
	return err
}

type lineItem struct {
	SKU   string `json:"sku"`
	Count *int
}

type Shipping struct {
	ShipCity string
	ShipDays *int
}

type everything struct {
	OrderID int64
	Small   int8
	Large   uint64
	Ratio   float64
	Narrow  float32
	IsPaid  bool
	Label   string `json:"name,omitempty"`
	Blob    []byte
	At      time.Time
	Day     time.Time `penstock:",type=DATE"`
	Wait    time.Duration
	Note    *string
	Retries int `penstock:"tries,omitzero"`
	Count   sql.NullInt32
	Seen    sql.Null[time.Time]

	Price    string      `penstock:",type=NUMBER(10,2)"`
	Rough    float64     `penstock:",type=NUMBER(10,2),omitzero"`
	Long     json.Number `penstock:",type=NUMBER(38,10)"`
	Fraction *big.Rat    `penstock:",type=NUMBER(20,4)"`
	Huge     *big.Int
	Total    cents `penstock:",type=NUMBER(18,2)"`

	UserIDs  []int64
	Items    []lineItem
	First    lineItem
	Last     *lineItem
	Flat     lineItem `penstock:",type=VARCHAR"`
	Tags     map[string]string
	Raw      json.RawMessage
	Open     any
	UUID     uuid.UUID
	IPv4Addr netip.Addr
	*Shipping
}

func pickOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomEverything(r *rand.Rand) everything {
	text := func() string { return pickOf(r, "", "a", "null", "NULL", `\N`, " é\n\"\\\x00<", "'=1", "007") }
	at := func() time.Time {
		zone := pickOf(r, time.UTC, time.FixedZone("", -3*3600-1800), time.FixedZone("", 14*3600))
		return pickOf(r, time.Time{}, time.Unix(r.Int64N(1e11)-5e10, r.Int64N(1e9)).In(zone))
	}
	item := func() lineItem { return lineItem{text(), pickOf(r, nil, new(r.Int()))} }
	return everything{
		OrderID: pickOf(r, r.Int64(), math.MinInt64), Small: int8(r.Int()), Large: pickOf(r, 1, uint64(r.Int64()), 1, 1, r.Uint64()),
		Ratio:  pickOf(r, r.NormFloat64(), math.Inf(-1), 5e-324, math.MaxFloat64),
		Narrow: pickOf(r, r.Float32(), math.MaxFloat32), IsPaid: r.IntN(2) == 0, Label: text(),
		Blob: pickOf(r, nil, []byte{}, []byte{0xff, 0}), At: at(), Day: time.Unix(r.Int64N(1e5)*86400, 0).UTC(),
		Wait: time.Duration(r.Int64()), Note: pickOf(r, nil, new(text())), Retries: r.IntN(2),
		Count: pickOf(r, sql.NullInt32{}, sql.NullInt32{Int32: r.Int32(), Valid: true}),
		Seen:  pickOf(r, sql.Null[time.Time]{}, sql.Null[time.Time]{V: at(), Valid: true}),

		Price: fmt.Sprintf("%d.%02d", r.IntN(1e8), r.IntN(100)), Rough: float64(r.IntN(3)*r.IntN(1e9)) / 100,
		Long:     json.Number(fmt.Sprintf("-%d.%010d", 1+r.Uint64()/2, r.IntN(1e10))),
		Fraction: pickOf(r, nil, big.NewRat(1+r.Int64N(1e15), 16)), Huge: pickOf(r, nil, new(big.Int).Lsh(big.NewInt(1+r.Int64()/2), 60)),
		Total: cents(r.Int64N(1e18)),

		UserIDs: pickOf(r, nil, []int64{}, []int64{r.Int64()}), Items: []lineItem{item(), item()}, First: item(),
		Last: pickOf(r, nil, new(item())), Flat: item(), Tags: pickOf(r, nil, map[string]string{text(): text()}),
		Raw:  pickOf(r, nil, json.RawMessage(`{"a":[1,null]}`), json.RawMessage(`"b"`)),
		Open: pickOf[any](r, nil, text(), map[string]any{"n": json.Number("9007199254740993")}),
		UUID: uuid.UUID{byte(r.Int())}, IPv4Addr: pickOf(r, netip.Addr{}, netip.AddrFrom4([4]byte{10, 0, 0, byte(r.Int())})),
		Shipping: pickOf(r, nil, &Shipping{text(), pickOf(r, nil, new(2))}),
	}
}

func TestAppendedStructsReadBackEqual(t *testing.T) {
	l, ctx := laketest.Open(t, "", penstock.Options{}), t.Context()
	columns, err := table.ColumnsFor[everything]()
	laketest.Check(t, err)
	all, err := l.CreateTable(ctx, "everything", columns)
	laketest.Check(t, err)
	ch, err := l.OpenChannel(ctx, all, "c", channel.Options{Strict: true})
	laketest.Check(t, err)
	r := rand.New(rand.NewPCG(19, 1))
	var want []everything
	for range 80 {
		from := len(want)
		for range 1 + r.IntN(12) { // some go as lines, and some as columns
			want = append(want, randomEverything(r))
		}
		laketest.Check(t, ch.Append(ctx, "", channel.Structs(want[from:]...)))
	}
	laketest.Check(t, laketest.Err(ch.Flush(ctx)))

	for _, rows := range []iter.Seq2[*everything, error]{
		table.Structs[*everything](ctx, all),
		penstock.Query[*everything](ctx, l.DB, "SELECT * FROM everything"),
	} {
		got := laketest.Collect(t, rows)
		laketest.Equal(t, len(got), len(want))
		for i := range want {
			for field, value := range reflect.ValueOf(want[i]).Fields() {
				if read := reflect.ValueOf(*got[i]).FieldByIndex(field.Index); !reflect.DeepEqual(read.Interface(), value.Interface()) {
					t.Fatalf("row %d: %s is %#v, not %#v", i, field.Name, read, value)
				}
			}
		}
	}
}

func TestColumnsForNamesAndTypes(t *testing.T) {
	columns, err := table.ColumnsFor[*struct {
		OrderID    int32
		HTTPServer *string
		UserIDs    []int
		IPv4Addr   netip.Addr
		S3Key      []byte
		Line1      uint64
		SeenAt     sql.NullTime
		Amount     big.Rat `penstock:"Total,omitzero,type=number(10, 2)"`
		Hidden     func()  `json:"-"`
	}]()
	laketest.Check(t, err)
	var got []string
	for _, c := range columns {
		got = append(got, c.Name+" "+string(c.Type))
	}
	laketest.Equal(t, strings.Join(got, ", "), "order_id INT, http_server VARCHAR, user_ids VARIANT, ipv4_addr VARCHAR, "+
		"s3_key BINARY, line1 NUMBER(20,0), seen_at TIMESTAMP_TZ(9), Total NUMBER(10,2)")

	laketest.Says(t, laketest.Err(table.ColumnsFor[int]()), "not a struct")
	laketest.Says(t, laketest.Err(table.ColumnsFor[one[cents]]()), "field V: penstock_test.cents implies no column type")
	laketest.Says(t, laketest.Err(table.ColumnsFor[one[*big.Rat]]()), "state one in a tag")
	laketest.Says(t, laketest.Err(table.ColumnsFor[one[chan int]]()), "implies no column type")
	laketest.Says(t, laketest.Err(table.ColumnsFor[struct {
		V int `penstock:",type=MONEY"`
	}]()), `unknown type "MONEY"`)
	laketest.Says(t, laketest.Err(table.ColumnsFor[struct {
		OrderID int
		Other   int `json:"order_id"`
	}]()), `"order_id" is given twice`)
}

type one[T any] struct{ V T }

// readAs gives the value of an expression as a T, or the error.
func readAs[T any](t *testing.T, l *laketest.Lake, expression string) string {
	t.Helper()
	var texts []string
	for row, err := range penstock.Query[one[T]](t.Context(), l.DB, "SELECT "+expression+" AS v, 0 AS other") {
		if err != nil {
			texts = append(texts, err.Error())
			continue
		}
		texts = append(texts, fmt.Sprint(row.V))
	}
	return strings.Join(texts, "; ")
}

func TestAValueIsReadExactlyOrRefused(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{})
	for _, c := range []struct{ got, want string }{
		{readAs[int](t, l, "5.00"), "5"},
		{readAs[int](t, l, "5.50"), `int cannot hold "5.5", which is not a whole number`},
		{readAs[int8](t, l, "128"), `row 1: column "V", field V: 128 overflows int8`},
		{readAs[uint](t, l, "-1"), "-1 overflows uint"},
		{readAs[int64](t, l, "9223372036854775808"), "overflows int64"},
		{readAs[sql.NullInt16](t, l, "40000"), "overflows int16"},
		{readAs[float32](t, l, "1e39"), "overflows float32"},
		{readAs[float64](t, l, "19.990"), "19.99"},
		{readAs[float64](t, l, "100"), "100"},
		{readAs[float64](t, l, "9007199254740993"), "or cast the column to FLOAT"},
		{readAs[float64](t, l, "0.12345678901234567890"), "or cast the column to FLOAT"},
		{readAs[any](t, l, "0.12345678901234567890"), "0.12345678901234567890"},
		{readAs[json.Number](t, l, "'NaN'::FLOAT"), "looking for beginning of value"},
		{readAs[*big.Int](t, l, "'010'"), "10"},
		{readAs[*big.Rat](t, l, `PARSE_JSON('{"a":0.1}'):a`), "1/10"},
		{readAs[string](t, l, `PARSE_JSON('"x"')`), "x"},
		{readAs[string](t, l, `[1, 2]`), "[1,2]"},
		{readAs[[]int8](t, l, `[1, 200]`), "into Go value of type int8"},
		{readAs[int](t, l, "NULL"), "int cannot hold NULL; use a pointer, sql.Null or the tag option omitzero"},
		{readAs[lineItem](t, l, "PARSE_JSON('null')"), "cannot hold NULL; use a pointer, sql.Null or the tag option omitzero"},
		{readAs[time.Time](t, l, "PARSE_JSON('null')"), "cannot hold NULL; use a pointer, sql.Null or the tag option omitzero"},
		{readAs[string](t, l, "'2026-01-31 10:00:00.000000001+05:30'::TIMESTAMP_TZ(9)"), "2026-01-31T10:00:00.000000001+05:30"},
		{readAs[time.Time](t, l, "'10:00'::TIME"), "1970-01-01 10:00:00 +0000 UTC"},
		{readAs[time.Time](t, l, "1"), "time.Time cannot hold a value of type INT"},
		{readAs[string](t, l, "X'00'"), "string cannot hold a value of type BINARY"},
		{readAs[int](t, l, "1 AS v, 2"), `matches the columns "V" and "V"`},
		{readAs[int](t, l, "1 / 0"), "division by zero"},
	} {
		if !strings.Contains(c.got, c.want) || len(c.want) < 6 && c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func firstError[T any](rows iter.Seq2[T, error]) error {
	for _, err := range rows {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestStructsTakeConditionsAndSessions(t *testing.T) {
	type order struct{ OrderID int }
	l, ctx := laketest.New(t, "note VARCHAR, order_id INT"), t.Context()
	execText(t, l, "INSERT INTO t VALUES ('a', 1), ('b', 2), ('c', 3)")
	some := table.Structs[order](ctx, l.T, table.ScanOptions{Where: "note IN (?)", Args: []any{[]string{"a", "c"}}})
	laketest.Equal(t, fmt.Sprint(laketest.Collect(t, some)), "[{1} {3}]")

	session := l.NewSession()
	defer func() { laketest.Check(t, session.Close()) }()
	set, err := session.Exec(ctx, "SET least = 2")
	laketest.Check(t, err)
	set.Release()
	for row, err := range penstock.Query[order](ctx, session, "SELECT * FROM t WHERE order_id >= $least AND note <> ? ORDER BY 2", "b") {
		laketest.Check(t, err)
		laketest.Equal(t, row.OrderID, 3)
		break
	}
	charged, _ := l.Charged()
	laketest.Equal(t, charged, 0)

	laketest.Says(t, firstError(table.Structs[struct{ Notes string }](ctx, l.T)), "field Notes has no column; did you mean")
	laketest.Says(t, firstError(table.Structs[order](ctx, l.T, table.ScanOptions{Columns: []string{"note"}})), "the option Columns")
	laketest.Says(t, firstError(table.Structs[struct{ *lineItem }](ctx, laketest.New(t, "sku VARCHAR, count INT").T)), "cannot be set")
	if _, ok := errors.AsType[*penstock.StatementError](firstError(penstock.Query[order](ctx, l.DB, "SELEC"))); !ok {
		t.Error("a syntax error is no StatementError")
	}
}

// The middle of the file is damaged, so that to read the long column is an error.
func TestStructsReadOnlyTheirColumns(t *testing.T) {
	l := laketest.OnDisk(t, "v INT, noise BINARY")
	noise := make([]byte, 100_000)
	laketest.Check(t, laketest.Err(rand.NewChaCha8([32]byte{}).Read(noise)))
	execText(t, l, "INSERT INTO t VALUES (1, ?)", noise)
	path := l.Live()[0].Path
	stored, err := os.ReadFile(path)
	laketest.Check(t, err)
	stored[len(stored)/2]++
	laketest.Check(t, os.WriteFile(path, stored, 0o600))

	laketest.Equal(t, laketest.Collect(t, table.Structs[one[int]](t.Context(), l.T))[0].V, 1)
	laketest.Is(t, firstError(table.Structs[struct{ Noise []byte }](t.Context(), l.T)), penstock.ErrDamaged)
}

type untagged struct{ OrderID int }

// appendUntagged appends one row as a line, and eight as columns.
func appendUntagged(t *testing.T, ch *channel.Channel) {
	t.Helper()
	laketest.Check(t, ch.Append(t.Context(), "", channel.Structs(untagged{7})))
	laketest.Check(t, ch.Append(t.Context(), "", channel.Structs(slices.Repeat([]untagged{{7}}, 8)...)))
}

func TestAnUntaggedFieldFindsItsColumn(t *testing.T) {
	for columns, want := range map[string]string{
		"order_id INT":               "order_id",
		"orderid INT":                "orderid",
		"order_id INT, orderid INT":  "orderid",
		"_orderid INT, ORDER_ID INT": "order_id",
	} {
		l := laketest.New(t, columns)
		ch, err := l.OpenChannel(t.Context(), l.T, "c")
		laketest.Check(t, err)
		appendUntagged(t, ch)
		laketest.Check(t, laketest.Err(ch.Flush(t.Context())))
		laketest.Equal(t, execText(t, l, "SELECT SUM("+want+") FROM t"), "63")
		laketest.Equal(t, laketest.Collect(t, table.Structs[untagged](t.Context(), l.T))[8].OrderID, 7)
	}

	l := laketest.New(t, "order_id INT, order_i_d INT")
	ch, err := l.OpenChannel(t.Context(), l.T, "c")
	laketest.Check(t, err)
	laketest.Says(t, ch.Append(t.Context(), "", channel.Structs(untagged{})), "field OrderID is ambiguous")
	laketest.Says(t, firstError(table.Structs[untagged](t.Context(), l.T)), "field OrderID is ambiguous")
}

func TestAnUntaggedFieldFollowsChangesOfItsTable(t *testing.T) {
	for _, isStrict := range []bool{false, true} {
		l := laketest.OnDisk(t, "other INT")
		ch, err := l.OpenChannel(t.Context(), l.T, "c", channel.Options{Strict: isStrict, MaxLag: time.Hour})
		laketest.Check(t, err)
		execText(t, l.Peer(penstock.Options{}), "ALTER TABLE t ADD COLUMN order_id INT")
		appendUntagged(t, ch)
		laketest.Check(t, laketest.Err(ch.Flush(t.Context())))

		execText(t, l, "ALTER TABLE t DROP COLUMN other")
		appendUntagged(t, ch)
		execText(t, l, "ALTER TABLE t RENAME COLUMN order_id TO renamed")
		laketest.Check(t, laketest.Err(ch.Flush(t.Context())))
		laketest.Equal(t, execText(t, l, "SELECT SUM(renamed) FROM t"), "126")
	}
}

func TestATransformationSeesAFieldsOwnName(t *testing.T) {
	l := laketest.New(t, "order_id INT")
	load := pipe.Copy{Into: "t", From: pipe.Streaming, Select: []string{"$1:OrderID::INT"}}
	laketest.Check(t, laketest.Err(l.CreatePipe(t.Context(), "p", load)))
	ch, err := l.OpenChannel(t.Context(), l.T, "c", channel.Options{Pipe: "p"})
	laketest.Check(t, err)
	appendUntagged(t, ch)
	laketest.Check(t, laketest.Err(ch.Flush(t.Context())))
	laketest.Equal(t, execText(t, l, "SELECT SUM(order_id) FROM t"), "63")
}
