package loadmeta_test

import (
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

func TestLatestLoadAndError(t *testing.T) {
	ctx := t.Context()
	l := laketest.OnDisk(t, "id INT")
	reader := l.Peer(penstock.Options{ReadOnly: true})
	p, err := l.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{}))
	laketest.Check(t, err)
	require := func(m *loadmeta.LoadMetadata, want [2]string) {
		t.Helper()
		latest, err := m.Latest(ctx)
		laketest.Check(t, err)
		var got [2]string
		for i, entry := range []*loadmeta.Entry{latest.Load, latest.Error} {
			if entry != nil {
				got[i] = entry.Path
			}
		}
		if got != want {
			t.Errorf("the last load and error are %q, want %q", got, want)
		}
	}
	ofTable := reader.LoadMetadata(reader.T)
	require(ofTable, [2]string{})
	l.Put("a", "1\nx\n")
	l.Put("b", "2\n")
	l.Load(pipe.Copy{OnError: pipe.Continue})
	require(ofTable, [2]string{"b", "a"})
	require(p.LoadMetadata(), [2]string{})

	l.Put("c", "x\n")
	l.Put("d", "3\n")
	for _, step := range []struct {
		path            string
		ofTable, ofPipe [2]string
	}{
		{"c", [2]string{"b", "c"}, [2]string{"", "c"}},
		{"d", [2]string{"d", "c"}, [2]string{"d", "c"}},
	} {
		_, err = p.InsertFiles(ctx, step.path)
		laketest.Check(t, err)
		laketest.Check(t, p.Drain(ctx))
		require(ofTable, step.ofTable)
		require(p.LoadMetadata(), step.ofPipe)
	}
	l.Advance(100 * laketest.Day)
	require(ofTable, [2]string{})
}
