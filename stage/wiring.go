package stage

import (
	"github.com/penstock/penstock/internal/localfile"
	"github.com/penstock/penstock/internal/wiring"
)

// inside has, as its methods, the constructors that the module's other packages may call and users may not.
type inside struct{}

type accessor = wiring.Accessor[inside]

var _ = new(Stage).accessor // only other packages use it, which a linter cannot see

// NewLocal is [Local] under a lake's rules.
func (inside) NewLocal(dir string, rules localfile.Rules) Backend {
	l := newLocal(dir, nil)
	l.rules = rules
	return l
}

// NewWithLinks returns the same stage, whose List also yields the links that lead
// to no file of the stage. A COPY reports those.
func (inside) NewWithLinks(s *Stage) *Stage {
	return &Stage{name: s.name, url: s.url, backend: s.backend, listsLinks: true}
}
