package csv

import (
	"bytes"
	"strings"

	"github.com/penstock/penstock/format/internal/text"
)

// A stray quote makes all that follows look quoted, so the search for a cut is bounded.
const farthestCut = 128 << 10

// Cut takes the last record delimiter that has an even number of quotes before it.
func (g *grammar) Cut(data []byte) (cut int, next text.State) {
	if g.record == "" {
		return 0, 0
	}
	delimiter := []byte(g.record)
	last := bytes.LastIndex(data, delimiter)
	if last < 0 {
		return 0, 0
	}
	if g.quote == absent || g.SingleLine {
		return last + len(delimiter), afterFirst
	}
	quotes := g.quoteParity(data[:last])
	for i := last; i >= 0 && last-i < farthestCut; {
		if quotes%2 == 0 {
			return i + len(delimiter), afterFirst
		}
		earlier := bytes.LastIndex(data[:i], delimiter)
		quotes, i = quotes-g.countQuotes(data[max(earlier, 0):i]), earlier
	}
	return last + len(delimiter), afterFirst
}

// quoteParity returns a number that is odd if data ends inside quotes. The last
// bytes mostly tell, since no quote that follows a letter or a digit opens a field.
func (g *grammar) quoteParity(data []byte) int {
	tail := data[max(len(data)-farthestCut/8, 0):]
	for at := 1; at < len(tail); at++ {
		n := bytes.IndexByte(tail[at:], byte(g.quote))
		if n < 0 {
			break
		}
		if at += n; g.isOrdinary(tail[at-1]) {
			return 1 + g.countQuotes(tail[at:])
		}
	}
	if bytes.IndexByte(data[max(len(data)-farthestCut, 0):], byte(g.quote)) < 0 {
		return 0
	}
	return g.countQuotes(data)
}

func (g *grammar) isOrdinary(c byte) bool {
	return c >= '0' && int(c) != g.quote && int(c) != g.escape && strings.IndexByte(g.field, c) < 0 && strings.IndexByte(g.record, c) < 0
}

func (g *grammar) countQuotes(data []byte) int {
	n := bytes.Count(data, []byte{byte(g.quote)})
	if g.escape != absent {
		n -= bytes.Count(data, []byte{byte(g.escape), byte(g.quote)})
	}
	return n
}
