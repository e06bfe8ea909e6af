package pipe_test

import (
	"fmt"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func TestValidate(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("partial", "1\nx\n")
	l.Load(pipe.Copy{OnError: pipe.Continue})
	l.Put("a", "x\n2\ny\n")
	l.Put("b", "3\n\"open")
	errorsOf := func(c pipe.Copy, mode pipe.Validation) (places []string) {
		for _, e := range laketest.Collect(t, l.Validate(t.Context(), laketest.FromIn(c), mode)) {
			places = append(places, fmt.Sprint(e.File, ":", e.Line))
		}
		return places
	}
	laketest.Equal(t, fmt.Sprint(errorsOf(pipe.Copy{Purge: true}, pipe.ReturnErrors)), "[a:1 a:3 b:2]")
	laketest.Equal(t, fmt.Sprint(errorsOf(pipe.Copy{}, pipe.ReturnAllErrors)), "[a:1 a:3 b:2 partial:2]")
	laketest.Equal(t, fmt.Sprint(errorsOf(pipe.Copy{Files: []string{"gone", "b"}}, pipe.ReturnErrors)), "[b:2 gone:0]")

	for e, err := range l.Validate(t.Context(), laketest.FromIn(pipe.Copy{}), pipe.ReturnErrors) {
		laketest.Check(t, err)
		laketest.Equal(t, e.File, "a")
		break
	}
	var last error
	for _, last = range l.Validate(t.Context(), laketest.FromIn(pipe.Copy{}), 7) {
	}
	laketest.Says(t, last, "unknown Validation")
	laketest.Equal(t, l.Rows(), "1")
	laketest.Equal(t, len(history(t, l)), 1)
	laketest.Equal(t, staged(t, l), "a b partial")
}

func TestPreview(t *testing.T) {
	l := laketest.New(t, "id INT, s VARCHAR DEFAULT 'd'")
	l.Put("a", "1\n2\n")
	l.Put("b", "3\nx\n")
	c := laketest.FromIn(pipe.Copy{Columns: []string{"id"}, OnError: pipe.Continue})
	for n, rows := range map[int]string{1: "[1|d]", 3: "[1|d 2|d 3|d]"} {
		record, err := l.Preview(t.Context(), c, n)
		laketest.Check(t, err)
		laketest.Equal(t, fmt.Sprint(laketest.Render(record)), rows)
	}
	laketest.Equal(t, rowError(t, laketest.Err(l.Preview(t.Context(), c, 4))).File, "b")
	laketest.Says(t, laketest.Err(l.Preview(t.Context(), c, 0)), "the least is 1")

	c.Prefix = "none"
	record, err := l.Preview(t.Context(), c, 5)
	laketest.Check(t, err)
	laketest.Equal(t, record.NumRows(), 0)
	c.Files = []string{"gone"}
	laketest.Equal(t, rowError(t, laketest.Err(l.Preview(t.Context(), c, 1))).Code, "091016")
	laketest.Equal(t, l.Rows(), "")
}
