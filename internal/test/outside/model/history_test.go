package model

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/penstock/penstock/pipe"
)

// A history is plain data, and any step can follow any other, so that shrinking
// may take out whichever it likes.
type history struct {
	Pipe  pipeSettings
	Steps []step
}

type step interface{ play(*run) }

// closing follows every history, and has the lake give up all that it holds back.
var closing = []step{restart{0}, restart{1}, resume{0}, drain{}, widen{1}, replay{0}, wait{1}, compact{1}, sweep{0}}

// node is one of two DBs that are open on the same folder. A step that shows none is on the first.
type node int

// There are few of each, so that steps meet.
var (
	nodes    = rapid.SampledFrom([]node{0, 1})
	paths    = rapid.SampledFrom([]string{"a", "b", "sub/c", "sub/d"})
	contents = rapid.SampledFrom([]content{
		"1\n", "2\n3\n", "4\nbad\n5\n", "bad\n6\nbad\n7\n", "bad\n", "", "8\n" + unclosed + "\n",
		"1", "1\n9\n", "1\n9\nbad\n", "12\n", // some are the start of others, and "1" is a torn "12"
		"4\n100\n", "4\n100\n5\n", "100\nbad\n6\n", // these have a value that is tooWide
	})
	appended = rapid.SampledFrom([]content{"1\n", "2\n3\n", "4\nbad\n5\n", "bad\n", "100\n7\n"})
	names    = rapid.SampledFrom([]string{"x", "x", "y"})
	rarely   = rapid.SampledFrom([]bool{false, false, false, true})

	conditions = rapid.SampledFrom([]condition{"origin = 'a'", "v > 2"})
	// The days lie at and around the spans of Refresh, pipes and bulk COPY.
	days     = rapid.SampledFrom([]int{1, 7, 14, 15, 50, 64, 65})
	onErrors = []pipe.OnError{pipe.Continue, pipe.SkipFile, pipe.SkipFileAt(2), pipe.SkipFileAbove(40), pipe.SkipFileAbove(50)}
)

var histories = rapid.Custom(func(t *rapid.T) history {
	h := history{Pipe: of(t, pipes)}
	// Most histories dwell on one part, to go deep in it.
	mix := of(t, rapid.SampledFrom([][]*rapid.Generator[step]{
		slices.Concat(fileSteps, copySteps, pipeSteps, channelSteps, lakeSteps, correctionSteps),
		slices.Concat(correctionSteps, fileSteps[3:], copySteps[:2], pipeSteps, channelSteps[1:3], lakeSteps[:2], correctionSteps),
		slices.Concat(fileSteps, copySteps, lakeSteps),
		slices.Concat(fileSteps, pipeSteps, pipeSteps, copySteps[:1], lakeSteps),
		slices.Concat(channelSteps, channelSteps, lakeSteps),
	}))
	t.Repeat(map[string]func(*rapid.T){"add": func(t *rapid.T) { h.Steps = append(h.Steps, of(t, rapid.OneOf(mix...))) }})
	return h
})

func of[T any](t *rapid.T, g *rapid.Generator[T]) T { return g.Draw(t, "") }

func sometimes[T any](t *rapid.T, g *rapid.Generator[T]) (value T) {
	if of(t, rarely) {
		value = of(t, g)
	}
	return value
}

func some(t *rapid.T, g *rapid.Generator[string]) []string {
	return of(t, rapid.SliceOfNDistinct(g, 1, 3, rapid.ID))
}

var copies = rapid.Custom(func(t *rapid.T) copyInto {
	c := copyInto{
		On: of(t, nodes), OnError: of(t, rapid.SampledFrom(append(slices.Clone(onErrors), pipe.Abort))),
		Force: of(t, rarely), Purge: of(t, rarely), DedupByContent: of(t, rarely), LoadUncertainFiles: of(t, rarely),
		Pattern:   sometimes(t, rapid.SampledFrom([]string{"a", "sub/.*", "[bc]"})),
		SizeLimit: sometimes(t, rapid.SampledFrom([]int64{1, 2, 8})), DeleteWhere: sometimes(t, conditions),
	}
	if of(t, rarely) {
		c.Files = some(t, paths)
	}
	return c
})

var pipes = rapid.Custom(func(t *rapid.T) pipeSettings {
	s := pipeSettings{
		Source: of(t, rapid.SampledFrom([]source{byName, byWatching, byEvents})), OnError: of(t, rapid.SampledFrom(onErrors)),
		EveryVersion: of(t, rarely), DedupByContent: of(t, rarely), LoadExisting: of(t, rarely),
	}
	s.ReplaceRows = !s.EveryVersion && !s.DedupByContent && of(t, rapid.Bool())
	return s
})

var (
	puts      = rapid.Custom(func(t *rapid.T) step { return put{of(t, paths), of(t, contents), of(t, rarely)} })
	removals  = rapid.Custom(func(t *rapid.T) step { return remove{of(t, paths)} })
	bulkLoads = rapid.Custom(func(t *rapid.T) step { return of(t, copies) })
	waits     = rapid.Custom(func(t *rapid.T) step { return wait{of(t, days)} })
	drains    = rapid.Custom(func(t *rapid.T) step { return drain{of(t, nodes), of(t, rarely)} })
	inserts   = rapid.Custom(func(t *rapid.T) step { return insertFiles{of(t, nodes), some(t, paths)} })
	flushes   = rapid.Custom(func(t *rapid.T) step { return flush{of(t, nodes)} })
	appends   = rapid.Custom(func(t *rapid.T) step {
		return appendRows{of(t, nodes), of(t, names), of(t, appended), of(t, rarely)}
	})
	upkeep = rapid.Custom(func(t *rapid.T) step {
		on := of(t, nodes)
		return of(t, rapid.SampledFrom([]step{compact{on}, sweep{on}, truncate{on}, deleteRows{on, of(t, conditions)}}))
	})
	overlaps = rapid.Custom(func(t *rapid.T) step {
		rivals := rapid.OneOf(bulkLoads, bulkLoads, bulkLoads, puts, removals, upkeep, waits, drains, flushes)
		return overlap{of(t, copies), of(t, rapid.SliceOfN(rivals, 1, 2))}
	})

	fileSteps = []*rapid.Generator[step]{puts, puts, puts, puts, puts, removals}
	copySteps = []*rapid.Generator[step]{bulkLoads, bulkLoads, bulkLoads, overlaps, overlaps}
	lakeSteps = []*rapid.Generator[step]{waits, upkeep, rapid.Custom(func(t *rapid.T) step {
		return of(t, rapid.OneOf(waits, upkeep, rapid.Just[step](restart{of(t, nodes)})))
	})}
	pipeSteps = []*rapid.Generator[step]{drains, drains, drains, inserts, rapid.Custom(func(t *rapid.T) step {
		on, path := of(t, nodes), of(t, paths)
		return of(t, rapid.SampledFrom([]step{refresh{on}, announce{path}, retry{on, path}}))
	}), rapid.Custom(func(t *rapid.T) step {
		on := of(t, nodes)
		return of(t, rapid.SampledFrom([]step{refresh{on}, resume{on}, resume{on}, pause{on}, replace{on, of(t, pipes)}}))
	})}
	correctionSteps = []*rapid.Generator[step]{
		rapid.Custom(func(t *rapid.T) step { return put{of(t, paths), "4\n100\n5\n", false} }),
		rapid.Custom(func(t *rapid.T) step { return reload{of(t, nodes), of(t, paths)} }),
		rapid.Custom(func(t *rapid.T) step {
			on := of(t, nodes)
			return of(t, rapid.SampledFrom([]step{expireAfter{on, of(t, days)}, widen{on}, replay{on}, compact{on}}))
		}),
	}
	channelSteps = []*rapid.Generator[step]{appends, appends, flushes, rapid.Custom(func(t *rapid.T) step {
		return openChannel{of(t, nodes), of(t, names), of(t, rarely), of(t, rarely)}
	}), rapid.Custom(func(t *rapid.T) step {
		on, name := of(t, nodes), of(t, names)
		once := appendOnce{on, of(t, rapid.SampledFrom([]string{"r", "s"})), of(t, appended)}
		return of(t, rapid.SampledFrom([]step{once, once, once, resetChannel{on, name}, dropChannel{on, name}}))
	})}
)
