package sniff

import (
	"bytes"
	"encoding/json"

	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/types"
)

// HasOuterArray reports whether JSON is a list of records, and not arrays that
// are each a record.
func (s *Sample) HasOuterArray() bool {
	inside, isArray := bytes.CutPrefix(bytes.TrimSpace(s.Text), []byte("["))
	first, rest, _ := bytes.Cut(bytes.TrimSpace(s.Text), []byte("\n"))
	return isArray && (bytes.HasPrefix(bytes.TrimSpace(inside), []byte("{")) || len(rest) == 0 || !json.Valid(first))
}

// RecordsKey returns the key of JSON that is one object with nothing but an array of
// records, as in {"Records": [...]}, or else "". isColumn rules out the names of columns.
func (s *Sample) RecordsKey(isColumn func(string) bool) string {
	decoder := json.NewDecoder(bytes.NewReader(s.Text))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return ""
	}
	var recordsKey string
	keys, readWhole := 0, true
	for readWhole && decoder.More() {
		token, _ := decoder.Token()
		key, _ := token.(string)
		keys++
		if recordsKey == "" && startsRecords(s.Text[decoder.InputOffset():]) && !isColumn(key) {
			recordsKey = key
		}
		// A failure is the sample's end, a NaN, or bad syntax that the parser will place.
		readWhole = decoder.Decode(new(json.RawMessage)) == nil
	}
	if recordsKey == "" || s.hasSeveralValues(decoder, readWhole) {
		return ""
	}
	if keys > 1 {
		s.doubt("the file is read as one record; if the records are those under %s, give JSON options with RecordsKey", types.Quote(recordsKey))
		return ""
	}
	return recordsKey
}

// startsRecords takes the text after a key, and looks for an array of objects, which may be empty.
func startsRecords(text []byte) bool {
	inside, isArray := bytes.CutPrefix(bytes.TrimLeft(text, ": \t\r\n"), []byte("["))
	inside = bytes.TrimLeft(inside, " \t\r\n")
	return isArray && (bytes.HasPrefix(inside, []byte("{")) || bytes.HasPrefix(inside, []byte("]")))
}

// hasSeveralValues takes a decoder that has read the members of the first object, or failed to.
func (s *Sample) hasSeveralValues(decoder *json.Decoder, readWhole bool) bool {
	if !readWhole {
		first, rest, _ := bytes.Cut(bytes.TrimSpace(s.Text), []byte("\n"))
		return bytes.HasSuffix(bytes.TrimSpace(first), []byte("]}")) && len(rest) > 0
	}
	rest := bytes.TrimSpace(s.Text[decoder.InputOffset():])
	return len(rest) > len("}")
}

// HasOrderedDates reports whether some string of JSON shows the order of day and month.
func (s *Sample) HasOrderedDates() bool {
	for rest, more := s.Text, true; more; {
		_, rest, more = bytes.Cut(rest, []byte(`"`))
		if len(rest) > 2 && rest[0]-'0' <= 9 && (rest[1]-'0' > 9 || rest[2]-'0' > 9) {
			value, _, _ := bytes.Cut(rest, []byte(`"`))
			if clue := convert.ClueOf(value); clue == convert.OnlyDayFirst || clue == convert.OnlyMonthFirst {
				return true
			}
		}
	}
	return false
}

// KeyEvidence is Evidence for the top-level strings of JSON records, by folded key.
type KeyEvidence map[string]*column

// Add takes a record that is valid JSON.
func (e KeyEvidence) Add(record []byte) {
	var members map[string]json.RawMessage
	if json.Unmarshal(record, &members) != nil {
		return // it is no object
	}
	for key, value := range members {
		text, isString := bytes.CutPrefix(bytes.ReplaceAll(value, []byte(`\/`), []byte("/")), []byte(`"`))
		if !isString {
			continue
		}
		key = types.Fold(key)
		if e[key] == nil && len(e) < types.MaxColumns {
			e[key] = &column{}
		}
		if c := e[key]; c != nil {
			c.add(text[:len(text)-1])
		}
	}
}

// DateOrders returns the order of each key that settles one.
func (e KeyEvidence) DateOrders() map[string]string {
	orders := map[string]string{}
	for key, c := range e {
		if order := c.dateOrder(); order != convert.EitherOrder {
			orders[key] = order
		}
	}
	return orders
}
