package main

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"path"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/table"
)

// variations are a workload's rows as people also write them. The peer of each is the clean load.
var variations = []workload{
	lineitem.varied("crlf", 0, withCRLF),
	lineitem.varied("quoted", 0, withQuotes),
	lineitem.varied("bad1", 100, spoiled(100)),
	lineitem.varied("bad", 1, spoiled(1)),
	reviews.varied("utf8", 0, inCyrillic),
	events.varied("crlf", 0, withCRLF),
	events.varied("utf8", 0, inCyrillic),
	events.varied("shuffled", 0, withKeysShuffled),
	events.varied("bad1", 100, spoiled(100)),
	events.varied("bad", 1, spoiled(1)),
	wide(100),
	wide(1000),
}

// A change rewrites one row, which has no line end, and may do so in place.
type change func(row []byte, id int64) []byte

func (w workload) varied(how string, badEvery int64, change change) workload {
	v := w
	v.name, v.badEvery, v.plain, v.peers = w.name+"-"+how, badEvery, &w, nil
	v.path = v.name + path.Ext(w.path)
	var row bytes.Buffer
	clean := bufio.NewWriter(&row)
	v.writeRow = func(out *bufio.Writer, s *source, id int64) {
		row.Reset()
		w.writeRow(clean, s, id)
		_ = clean.Flush() // a buffer cannot fail
		fmt.Fprintf(out, "%s\n", change(bytes.TrimSuffix(row.Bytes(), []byte("\n")), id))
	}
	return v
}

func withCRLF(row []byte, _ int64) []byte { return append(row, '\r') }

func withQuotes(row []byte, _ int64) []byte {
	return fmt.Appendf(nil, `"%s"`, bytes.ReplaceAll(row, []byte(","), []byte(`","`)))
}

// spoiled puts a letter in the first number of every nth row. That is a bad
// value in CSV, and bad syntax in JSON.
func spoiled(n int64) change {
	return func(row []byte, id int64) []byte {
		if id%n == 0 {
			row[bytes.IndexAny(row, "123456789")] = 'x'
		}
		return row
	}
}

// inCyrillic makes a letter of two bytes from each pair of letters in a text or a URL.
func inCyrillic(row []byte, _ int64) []byte {
	isLetter := func(c byte) bool { return 'a' <= c && c <= 'z' }
	for i := 1; i+1 < len(row); i++ {
		if before := row[i-1]; (before == ' ' || before == '/' || before >= 0x80) && isLetter(row[i]) && isLetter(row[i+1]) {
			copy(row[i:], string('А'+rune(row[i]*7+row[i+1])%64))
		}
	}
	return row
}

func withKeysShuffled(row []byte, id int64) []byte {
	members := bytes.Split(row[len(`{"`):len(row)-len(`}`)], []byte(`,"`))
	rand.New(rand.NewPCG(uint64(id), 0)).Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return fmt.Appendf(nil, `{"%s}`, bytes.Join(members, []byte(`,"`)))
}

// wide has as many values as lineitem, in that many columns.
func wide(columns int) workload {
	name := fmt.Sprint("wide", columns)
	w := workload{name: name, path: name + ".csv", fullRows: lineitem.fullRows * 16 / int64(columns), format: format.CSV{}, plain: &lineitem}
	for i := range columns {
		w.columns = append(w.columns, table.Column{Name: fmt.Sprint("c", i), Type: []format.Type{format.Int, money, format.Date, format.Varchar}[i%4]})
	}
	w.writeRow = func(out *bufio.Writer, s *source, _ int64) {
		for i := range columns / 4 {
			if i > 0 {
				fmt.Fprint(out, ",")
			}
			fmt.Fprintf(out, "%d,%.2f,2025-%02d-%02d,%s", s.between(1, 200_000), s.price(), s.between(1, 12), s.between(1, 28), s.word())
		}
		fmt.Fprintln(out)
	}
	return w
}
