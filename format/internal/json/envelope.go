package json

import (
	"fmt"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/types"
)

// Under RecordsKey each top-level value is an envelope: an object that has the
// records in an array under that key. What comes before the array is read in one
// step, and what comes after it in another, so the array may be of any size.

// envelope reads the parts of one around its records. A method that fails returns
// stop, and leaves the place and the cause.
type envelope struct {
	scanner *jsonscan.Scanner // of data
	data    []byte
	key     string

	others  []string // the keys that were stepped over
	faultAt int
	fault   string
}

// open goes from the start of the object to just inside the array.
func (e *envelope) open(i int) (next int) {
	if e.data[i] != '{' {
		return e.unexpected(i, fmt.Sprintf("an object with the key %s", types.Quote(e.key)))
	}
	for {
		key, value := e.member(skipSpace(e.data, i+1))
		if value == stop {
			return stop
		}
		if key == e.key {
			return e.openArray(value)
		}
		i = e.stepOver(key, value)
		if i == stop {
			return stop
		}
		if !e.isAt(i, ',') {
			return e.unexpected(i, fmt.Sprintf("',' and later the key %s", types.Quote(e.key)))
		}
	}
}

func (e *envelope) openArray(i int) (next int) {
	if !e.isAt(i, '[') {
		return e.unexpected(i, fmt.Sprintf("an array under the key %s", types.Quote(e.key)))
	}
	return i + 1
}

// close goes from after the array to after the object.
func (e *envelope) close(i int) (next int) {
	for e.isAt(i, ',') {
		keyAt := skipSpace(e.data, i+1)
		key, value := e.member(keyAt)
		if value == stop {
			return stop
		}
		if key == e.key {
			return e.fail(keyAt, fmt.Sprintf("the key %s is repeated", types.Quote(key)))
		}
		i = e.stepOver(key, value)
		if i == stop {
			return stop
		}
	}
	if !e.isAt(i, '}') {
		return e.unexpected(i, "',' or '}'")
	}
	return i + 1
}

// member reads a key and its colon, and returns the position of the value.
func (e *envelope) member(i int) (key string, value int) {
	if !e.isAt(i, '"') {
		return "", e.unexpected(i, "a key in double quotes")
	}
	end, _ := e.scanner.Value(i)
	if end < 0 {
		return "", e.fail(e.scanner.FaultAt(), e.scanner.Fault())
	}
	colon := skipSpace(e.data, end)
	if !e.isAt(colon, ':') {
		return "", e.unexpected(colon, "':'")
	}
	return string(jsonscan.AppendUnquoted(nil, e.data[i:end])), skipSpace(e.data, colon+1)
}

// stepOver returns the position of what follows the value of another key.
func (e *envelope) stepOver(key string, value int) (next int) {
	end, _ := e.scanner.Value(value)
	if end < 0 {
		return e.fail(e.scanner.FaultAt(), e.scanner.Fault())
	}
	e.others = append(e.others, key)
	return skipSpace(e.data, end)
}

func (e *envelope) isAt(i int, c byte) bool { return i < len(e.data) && e.data[i] == c }

func (e *envelope) unexpected(at int, expected string) int {
	return e.fail(at, jsonscan.Unexpected(e.data, at, expected))
}

func (e *envelope) fail(at int, why string) int {
	e.faultAt, e.fault = at, why
	return stop
}

func (p *parser) openEnvelope(start int) (next int) {
	e := envelope{scanner: &p.scanner, data: p.data, key: p.RecordsKey}
	end := e.open(start)
	return p.passEnvelope(&e, start, end, firstElement)
}

func (p *parser) closeEnvelope(start int) (next int) {
	e := envelope{scanner: &p.scanner, data: p.data, key: p.RecordsKey}
	end := e.close(start)
	return p.passEnvelope(&e, start, end, midLine)
}

// passEnvelope moves on to a state, unless the part that was read ends the file.
func (p *parser) passEnvelope(e *envelope, start, end int, state text.State) (next int) {
	switch {
	case end == stop:
		return p.unreadable(start, e.faultAt, e.fault)
	case !p.rows.Fits(start, end):
		return stop
	case len(e.others) > 0 && p.OnlyRecordsKey:
		p.rows.Fatal(start, start, end, types.Errorf(types.CodeJSON, "beside the records under %s, the object has %s; "+
			"to leave that out, give JSON options with RecordsKey", types.Quote(e.key), text.List(e.others)))
		return stop
	case len(e.others) > 0:
		p.rows.Warn("not loaded, because only RecordsKey is read: " + text.List(e.others))
	}
	p.state = state
	return end
}

func (p *parser) afterArray() text.State {
	if p.RecordsKey != "" {
		return afterRecords
	}
	return midLine
}

// recordsIn returns the start of a file from the array under RecordsKey on, if that is in reach.
func (f *format) recordsIn(start []byte) (array []byte, found bool) {
	const reach = 64 << 10
	e := envelope{scanner: &jsonscan.Scanner{Options: f.Scan}, data: start[:min(len(start), reach)], key: f.RecordsKey}
	e.scanner.Reset(e.data)
	end := e.open(0)
	if end == stop {
		return nil, false
	}
	return start[end-1:], true
}
