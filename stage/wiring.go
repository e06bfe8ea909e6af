package stage

import (
	"github.com/penstock/penstock/internal/wiring"
)

// inside has, as its methods, what the module's other packages may call and users may not.
type inside struct{}

type door = wiring.Door[inside]

var _ = new(Stage).door // only other packages use it, which a linter cannot see

// Local is the function of that name, under a lake's rules.
func (inside) Local(dir string, rules wiring.LocalRules) Backend {
	l := newLocal(dir, nil)
	l.rules = rules
	return l
}
