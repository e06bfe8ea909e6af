package pipe_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func TestChoosingFiles(t *testing.T) {
	for name, c := range map[string]struct {
		copy pipe.Copy
		rows string
	}{
		"all":                     {pipe.Copy{}, "1 2 3 4"},
		"a prefix is no folder":   {pipe.Copy{Prefix: "orders"}, "2 3 4"},
		"a folder":                {pipe.Copy{Prefix: "orders/"}, "2 3"},
		"a prefix has case":       {pipe.Copy{Prefix: "Orders"}, ""},
		"a pattern":               {pipe.Copy{Pattern: `.*[.]csv`}, "1 2 4"},
		"a pattern is anchored":   {pipe.Copy{Pattern: `a[.]csv|orders`}, "1"},
		"it sees the whole path":  {pipe.Copy{Prefix: "orders/", Pattern: `orders/b.*`}, "3"},
		"files, in order, once":   {pipe.Copy{Files: []string{"orders/b.txt", "a.csv", "/a.csv"}}, "3 1"},
		"files after a prefix":    {pipe.Copy{Prefix: "orders", Files: []string{"_old/a.csv", "/a.csv"}}, "4 2"},
		"files beat a pattern":    {pipe.Copy{Files: []string{"a.csv"}, Pattern: "orders.*"}, "1"},
		"the first always loads":  {pipe.Copy{SizeLimit: 1}, "1"},
		"equality admits another": {pipe.Copy{SizeLimit: 4}, "1 2 3"},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, "id INT")
			for i, path := range []string{"a.csv", "orders/a.csv", "orders/b.txt", "orders_old/a.csv"} {
				l.Put(path, fmt.Sprintln(i+1))
			}
			result := l.Load(c.copy)
			laketest.Check(t, result.Err())
			laketest.Equal(t, l.Rows(), c.rows)
			laketest.Equal(t, result.LoadID == "", c.rows == "")
			laketest.Equal(t, len(result.Warnings) > 0, c.copy.Pattern != "" && c.copy.Files != nil)
		})
	}
}

func TestInternalStagesPutASlashAfterThePrefix(t *testing.T) {
	l := laketest.New(t, "id INT")
	own, err := l.Stage(t.Context(), "%t")
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(own.Put(t.Context(), "day/a", strings.NewReader("1"))))
	laketest.Check(t, laketest.Err(l.Copy(t.Context(), pipe.Copy{Into: "t", Prefix: "day", Files: []string{"a"}})))
	laketest.Equal(t, l.Rows(), "1")
}

func TestMissingNamedFile(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("a", "1")
	c := pipe.Copy{Files: []string{"gone", "a"}, Force: true}
	laketest.Equal(t, rowError(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(c)))).Code, "091016")
	laketest.Equal(t, l.Rows(), "")

	c.OnError = pipe.Continue
	result := l.Load(c)
	laketest.Equal(t, brief(result), "a=LOADED gone=LOAD_FAILED")
	laketest.Equal(t, rowError(t, result.Err()).File, "gone")
	laketest.Equal(t, len(history(t, l)), 1)
}

func TestRerunAndForce(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("a", "1")
	l.Put("empty", "")
	laketest.Equal(t, brief(l.Load(pipe.Copy{})), "a=LOADED empty=LOADED")
	laketest.Equal(t, brief(l.Load(pipe.Copy{})), "a=before empty=before")
	laketest.Equal(t, brief(l.Load(pipe.Copy{Force: true})), "a=LOADED empty=LOADED")
	laketest.Equal(t, l.Rows(), "1 1")
}

func TestSizeLimitGoesOnWhereItStopped(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("a", "10")
	l.Put("b", "20")
	laketest.Equal(t, brief(l.Load(pipe.Copy{SizeLimit: 1})), "a=LOADED b=limit")
	laketest.Equal(t, brief(l.Load(pipe.Copy{SizeLimit: 1})), "a=before b=LOADED")
}

func TestLoadUncertainFiles(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("old", "1")
	l.Load(pipe.Copy{})
	l.Advance(65 * laketest.Day)
	l.Put("new", "2")
	laketest.Equal(t, brief(l.Load(pipe.Copy{})), "new=LOADED old=uncertain")
	laketest.Equal(t, brief(l.Load(pipe.Copy{LoadUncertainFiles: true})), "new=before old=LOADED")
}

func TestDedupByContent(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("a", "1")
	l.Load(pipe.Copy{})
	l.Put("b", "1")
	l.Put("c", "2")
	l.Put("d", "2")
	laketest.Equal(t, brief(l.Load(pipe.Copy{DedupByContent: true})), "a=before b=same c=LOADED d=same")
	laketest.Equal(t, brief(l.Load(pipe.Copy{DedupByContent: true, Force: true})), "a=LOADED b=same c=LOADED d=same")
	laketest.Equal(t, brief(l.Load(pipe.Copy{})), "a=before b=LOADED c=before d=LOADED")
}

func staged(t *testing.T, l *laketest.Lake) string {
	t.Helper()
	var paths []string
	for _, f := range laketest.Collect(t, l.In.List(t.Context(), "")) {
		paths = append(paths, f.Path)
	}
	return strings.Join(paths, " ")
}
