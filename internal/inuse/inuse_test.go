package inuse

import (
	"runtime"
	"testing"
)

func TestAValueLastsAsLongAsItsUsers(t *testing.T) {
	var m Map[string, string]
	held := m.Share("held", new("first"))
	m.Share("dropped", new("first"))
	runtime.GC()
	if got := m.Share("held", new("second")); got != held {
		t.Errorf("a value in use was replaced by %q", *got)
	}
	if values := m.Values(); len(values) != 1 || values[0] != held {
		t.Errorf("got the values %v, want only %v", values, held)
	}
	m.Share("next", held)
	if _, kept := m.values["dropped"]; kept {
		t.Error("the key of an unused value was kept")
	}
}
