package main

import (
	"bufio"
	"fmt"
	"strings"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/table"
)

// A rowWriter writes row number id, from 1. Errors wait in w for its Flush.
type rowWriter func(w *bufio.Writer, s *source, id int64)

const isoMillis = "2006-01-02T15:04:05.000"

var money = format.Number(15, 2)

var lineitemColumns = []table.Column{
	{Name: "orderkey", Type: format.Int},
	{Name: "partkey", Type: format.Int},
	{Name: "suppkey", Type: format.Int},
	{Name: "linenumber", Type: format.Int},
	{Name: "quantity", Type: money},
	{Name: "extendedprice", Type: money},
	{Name: "discount", Type: money},
	{Name: "tax", Type: money},
	{Name: "returnflag", Type: format.Varchar},
	{Name: "linestatus", Type: format.Varchar},
	{Name: "shipdate", Type: format.Date},
	{Name: "commitdate", Type: format.Date},
	{Name: "receiptdate", Type: format.Date},
	{Name: "shipinstruct", Type: format.Varchar},
	{Name: "shipmode", Type: format.Varchar},
	{Name: "comment", Type: format.Varchar},
}

// An order is what consecutive line items share.
type order struct {
	key         int64
	date        time.Time
	line, lines int
}

// writeLineitem follows the distributions of TPC-H at scale factor 1.
func writeLineitem(w *bufio.Writer, s *source, _ int64) {
	o := &s.order
	if o.line == o.lines {
		*o = order{key: o.key + 1, date: date(1992, time.January, s.between(1, 2406)), lines: s.between(1, 7)}
		if o.key%32 == 8 { // 8 keys of every 32 are used
			o.key += 24
		}
	}
	o.line++

	part, quantity := s.between(1, 200_000), s.between(1, 50)
	cents := quantity * (90_000 + part/10%20_001 + 100*(part%1000))
	shipped := o.date.AddDate(0, 0, s.between(1, 121))
	committed := o.date.AddDate(0, 0, s.between(30, 90))
	received := shipped.AddDate(0, 0, s.between(1, 30))

	today := date(1995, time.June, 17)
	returned, status := "N", "F"
	if !received.After(today) {
		returned = s.pick("R", "A")
	}
	if shipped.After(today) {
		status = "O"
	}
	fmt.Fprintf(w, "%d,%d,%d,%d,%d.00,%d.%02d,0.%02d,0.%02d,%s,%s,%s,%s,%s,%s,%s,%s\n",
		o.key, part, s.between(1, 10_000), o.line,
		quantity, cents/100, cents%100, s.between(0, 10), s.between(0, 8),
		returned, status,
		shipped.Format(time.DateOnly), committed.Format(time.DateOnly), received.Format(time.DateOnly),
		s.pick("DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"),
		s.pick("REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"),
		s.text(2, 6))
}

var reviewColumns = []table.Column{
	{Name: "id", Type: format.Int},
	{Name: "written", Type: format.Timestamp},
	{Name: "score", Type: format.Float},
	{Name: "title", Type: format.Varchar},
	{Name: "body", Type: format.Varchar},
}

func writeReview(w *bufio.Writer, s *source, id int64) {
	body := s.words(10, 70)
	if s.oneIn(4) {
		i := s.IntN(len(body))
		body[i] = `""` + body[i] + `""`
	}
	if s.oneIn(4) {
		body[s.IntN(len(body)-1)] += ",\n" + s.word()
	}
	fmt.Fprintf(w, `%d,"%s",%.3f,"%s","%s"`+"\n",
		id, s.moment().Format(time.DateTime), 1+4*s.Float64(), s.text(3, 10), strings.Join(body, " "))
}

var eventColumns = []table.Column{
	{Name: "event_id", Type: format.Int},
	{Name: "event_ts", Type: format.Timestamp},
	{Name: "user_id", Type: format.Int},
	{Name: "kind", Type: format.Varchar},
	{Name: "amount", Type: format.Float},
	{Name: "ok", Type: format.Boolean},
	{Name: "country", Type: format.Varchar},
	{Name: "url", Type: format.Varchar},
	{Name: "note", Type: format.Varchar},
}

func writeEvent(w *bufio.Writer, s *source, id int64) {
	// Events arrive in roughly the order of their times.
	when := date(2025, time.January, 1).Add(time.Duration(id*250+s.Int64N(5000)) * time.Millisecond)
	amount, note := "null", "null"
	if !s.oneIn(10) {
		amount = fmt.Sprint(s.price())
	}
	if !s.oneIn(5) {
		note = jsonText(s, 3, 9)
	}
	fmt.Fprintf(w, `{"event_id":%d,"event_ts":"%s","user_id":%d,"kind":"%s","amount":%s,"ok":%t,"country":"%s",`,
		id, when.Format(isoMillis), s.between(1, 1_000_000),
		s.pick("view", "view", "view", "click", "click", "search", "add_to_cart", "purchase"),
		amount, !s.oneIn(20), s.country())
	fmt.Fprintf(w, `"url":"https://example.com/%s/%s?ref=%d","note":%s}`+"\n", s.word(), s.word(), s.IntN(10_000), note)
}

var nestedColumns = []table.Column{{Name: "document", Type: format.Variant}}

func writeNested(w *bufio.Writer, s *source, id int64) {
	fmt.Fprintf(w, `{"id":%d,"placed":"%s","paid":%t,`, id, s.moment().Format(isoMillis), !s.oneIn(10))
	fmt.Fprintf(w, `"customer":{"id":%d,"name":"%s","address":{"city":"%s","country":"%s","lat":%.4f,"lon":%.4f}},`,
		s.between(1, 1_000_000), s.text(2, 2), s.word(), s.country(), 180*s.Float64()-90, 360*s.Float64()-180)
	items := make([]string, s.between(1, 4))
	for i := range items {
		items[i] = fmt.Sprintf(`{"sku":%d,"name":"%s","quantity":%d,"price":%v}`,
			s.between(1, 200_000), s.text(1, 3), s.between(1, 9), s.price())
	}
	fmt.Fprintf(w, `"items":[%s],"tags":["%s"],"note":%s}`+"\n",
		strings.Join(items, ","), strings.Join(s.words(1, 6), `","`), jsonText(s, 3, 12))
}

// jsonText is a JSON string of words. One in ten has escapes.
func jsonText(s *source, least, most int) string {
	words := s.words(least, most)
	if s.oneIn(10) {
		i := s.IntN(len(words))
		words[i] = fmt.Sprintf(s.pick(`\"%s\"`, `%s\n`, `\t%s`, `C:\\%s`, `%s\u00e9`), words[i])
	}
	return `"` + strings.Join(words, " ") + `"`
}
