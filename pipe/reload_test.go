package pipe_test

import (
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func traced() pipe.Copy {
	return pipe.Copy{IncludeMetadata: map[string]pipe.Metadata{"origin": pipe.FileName}}
}

// reloading reloads the files whose names start with the prefix.
func reloading(prefix string) pipe.Copy {
	c := traced()
	c.Prefix, c.Force, c.DeleteWhere = prefix, true, "origin LIKE '"+prefix+"%'"
	return c
}

func TestReloadReplacesAFilesRows(t *testing.T) {
	l := laketest.OnDisk(t, "id INT, origin VARCHAR")
	l.Put("a", "1\n2")
	l.Put("b", "3")
	l.Load(traced())
	l.Put("a", "4\nbad")
	c := reloading("a")
	c.OnError = pipe.Continue
	result := l.Load(c)
	laketest.Equal(t, result.RowsDeleted, 2)
	laketest.Equal(t, result.RowsLoaded, 1)
	laketest.Equal(t, l.Rows(), "3|b 4|a")

	c.Force = false
	result = l.Load(c)
	laketest.Equal(t, result.Warnings[0], "DeleteWhere deleted nothing, because there was no file to load")
	laketest.Equal(t, l.Rows(), "3|b 4|a")
}

func TestReloadNeedsEveryFile(t *testing.T) {
	l := laketest.OnDisk(t, "id INT, origin VARCHAR")
	l.Put("a1", "1")
	l.Put("a2", "2")
	l.Put("b", "3")
	l.Load(traced())
	l.Put("a2", "bad")
	l.Put("a3", "4")
	for says, change := range map[string]func(c *pipe.Copy){
		"not a number":              func(*pipe.Copy) {},
		"nothing was changed: file": func(c *pipe.Copy) { c.OnError = pipe.SkipFile },
		`"a1" is skipped`:           func(c *pipe.Copy) { c.Force = false },
		"no such file":              func(c *pipe.Copy) { c.OnError, c.Files = pipe.Continue, []string{"1", "9"} },
		"division by zero":          func(c *pipe.Copy) { c.Prefix, c.DeleteWhere = "a3", "1 / (id - 3) > 0" },
		"the option DeleteWhere":    func(c *pipe.Copy) { c.Prefix, c.DeleteWhere = "none", "nothing = 1" },
	} {
		c := reloading("a")
		change(&c)
		laketest.Says(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(c))), says)
		laketest.Equal(t, l.Rows(), "1|a1 2|a2 3|b")
		laketest.Equal(t, l.Stored(), 1)
	}
	c := laketest.FromIn(pipe.Copy{DeleteWhere: "TRUE"})
	laketest.Says(t, laketest.Err(l.CreatePipe(t.Context(), "p", c)), "a pipe cannot have DeleteWhere")
}

// The second reload runs from within the first's condition, so after the first has seen the table's files.
func TestReloadsAtOnceDoubleNoRow(t *testing.T) {
	var l *laketest.Lake
	overtaken := false
	l = laketest.Open(t, t.TempDir(), penstock.Options{Functions: map[string]any{"is_a": func(origin string) bool {
		if !overtaken {
			overtaken = true
			l.Load(reloading("a"))
		}
		return origin == "a"
	}}}).Define("id INT, origin VARCHAR")
	l.Put("b", "3")
	l.Load(traced())
	l.Put("a", "1\n2")
	c := reloading("a")
	c.DeleteWhere = "is_a(origin)"
	laketest.Equal(t, l.Load(c).RowsDeleted, 2)
	laketest.Equal(t, l.Rows(), "3|b 1|a 2|a")
	laketest.Equal(t, l.Stored(), 3)
}
