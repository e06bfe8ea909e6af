package stage

import (
	"github.com/penstock/penstock/internal/localfile"
	"github.com/penstock/penstock/internal/wiring"
)

// inside has, as its methods, the constructors that the module's other packages may call and users may not.
type inside struct{}

type accessor = wiring.Accessor[inside]

var _ = new(Stage).accessor // only other packages use it, which a linter cannot see

// NewLocalOpener returns [Local] under a lake's rules. The backends that it makes share the system's watches.
func (inside) NewLocalOpener() func(dir string, rules localfile.Rules) Backend {
	shared := &sharedNotifier{}
	return func(dir string, rules localfile.Rules) Backend {
		l := newLocal(dir, nil)
		l.rules = rules
		l.notifier = shared
		return l
	}
}

// NewWithLinks returns the same stage, whose List also yields the links that lead
// to no file of the stage. A COPY reports those.
func (inside) NewWithLinks(s *Stage) *Stage {
	return &Stage{name: s.name, url: s.url, backend: s.backend, listsLinks: true}
}
