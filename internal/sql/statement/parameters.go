package statement

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/sql/syntax"
)

// meaninglessParameters are those of a session that change no result.
var meaninglessParameters = []string{
	"QUERY_TAG", "USE_CACHED_RESULT", "ABORT_DETACHED_QUERY", "LOG_LEVEL", "TRACE_LEVEL", "METRIC_LEVEL", "CLIENT_SESSION_KEEP_ALIVE",
	"CLIENT_PREFETCH_THREADS", "CLIENT_RESULT_CHUNK_SIZE", "CLIENT_MEMORY_LIMIT", "CLIENT_TELEMETRY_ENABLED",
	"STATEMENT_QUEUED_TIMEOUT_IN_SECONDS", "MULTI_STATEMENT_COUNT", "GO_QUERY_RESULT_FORMAT", "JDBC_QUERY_RESULT_FORMAT",
}

// parseAlterSession consumes what follows ALTER SESSION.
func (s *Session) parseAlterSession(p *syntax.Parser) statement {
	set, unset := parseSetOrUnset(p)
	return func(context.Context) (*Result, error) {
		o, zone := cmp.Or(set, unset), s.zone
		for _, given := range o.list {
			if given.name != "TIMEZONE" && !slices.Contains(meaninglessParameters, given.name) {
				nearest := syntax.Nearest(given.name, append([]string{"TIMEZONE"}, meaninglessParameters...))
				return nil, given.Errorf(syntax.CodeUnsupported, "the session parameter %s is not supported%s",
					given.name, cmp.Or(nearest, "; only TIMEZONE can be set, so give formats in the file format or in the function's call"))
			}
		}
		s.meaningless(o, meaninglessParameters...)
		if given := o.take("TIMEZONE"); given != nil && set == nil {
			zone = time.UTC
		} else if given != nil {
			var err error
			if zone, err = time.LoadLocation(given.text); err != nil || given.text == "" || zone == time.Local {
				o.refuse(given, "the name of a time zone, such as 'Europe/Berlin'")
			}
		}
		if err := o.done(); err != nil {
			return nil, err
		}
		s.zone = zone
		return succeeded(), nil
	}
}

// parseSetOrUnset consumes SET and options, or UNSET and their names, and returns nil for the other.
func parseSetOrUnset(p *syntax.Parser) (set, unset *options) {
	if p.Expect("SET", "UNSET") == "SET" {
		if set = parseOptions(p); len(set.list) == 0 {
			p.Expected("an option and its value")
		}
		return set, nil
	}
	unset = &options{}
	p.List(func() { unset.list = append(unset.list, option{Place: p.Peek().Place, name: p.Identifier()}) })
	return nil, unset
}
