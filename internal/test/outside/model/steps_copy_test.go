package model

import (
	"fmt"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

var withOrigin = map[string]pipe.Metadata{"origin": pipe.FileName, "day": pipe.FileLastModified}

type copyInto struct {
	On                                               node
	OnError                                          pipe.OnError
	Force, Purge, DedupByContent, LoadUncertainFiles bool
	Files                                            []string
	Pattern                                          string
	SizeLimit                                        int64
	DeleteWhere                                      condition
}

func (s copyInto) definition() pipe.Copy {
	return laketest.FromIn(pipe.Copy{
		IncludeMetadata: withOrigin, OnError: s.OnError, Files: s.Files, Pattern: s.Pattern, SizeLimit: s.SizeLimit,
		Force: s.Force, Purge: s.Purge, DedupByContent: s.DedupByContent, LoadUncertainFiles: s.LoadUncertainFiles,
		DeleteWhere: string(s.DeleteWhere),
	})
}

func (s copyInto) play(r *run) {
	result, err := r.nodes[s.On].Copy(r.Context(), s.definition())
	r.conclude(s, r.plan(s), result, err)
}

func (p plan) String() string {
	if p.fails {
		return "an error"
	}
	return fmt.Sprint(p.files)
}

func resultText(result *pipe.Result, err error) string {
	if err != nil {
		return "an error"
	}
	var files []string
	for _, o := range result.Files {
		files = append(files, outcomeText(&o))
	}
	return fmt.Sprint(files)
}

func (r *run) conclude(s copyInto, p plan, result *pipe.Result, err error) {
	if !p.fails {
		r.check(err)
	}
	r.same("the COPY's result", resultText(result, err), p)
	if deleted := r.commit(s, p); p.fails {
		r.met["COPY: error"]++
	} else {
		r.same("the count of rows that the COPY deleted", result.RowsDeleted, deleted)
		r.meet("COPY", p.files)
	}
}

func (r *run) meet(load string, outcomes []outcome) {
	for _, o := range outcomes {
		r.met[fmt.Sprintf("%s: %s(%s)", load, o.status, o.reason)]++
	}
}

// overlap holds a COPY between its last read and its commit, while other steps are played.
type overlap struct {
	Held      copyInto
	Meanwhile []step
}

func (s overlap) play(r *run) {
	var (
		result *pipe.Result
		err    error
	)
	load, gate, early := s.Held.definition(), newGate(), r.plan(s.Held)
	load.Progress = func(p pipe.Progress) {
		if p.Files > 0 && p.FilesDone == p.Files {
			gate.pass()
		}
	}
	gate.around(func() { result, err = r.nodes[s.Held.On].Copy(r.Context(), load) }, func() {
		for _, rival := range s.Meanwhile {
			rival.play(r)
			r.compare()
		}
	})
	// The COPY may always be planned again, and must be if it would double a file.
	switch {
	case r.doubles(s.Held, early):
		r.met["COPY: overtaken"]++
		r.conclude(s.Held, r.plan(s.Held), result, err)
	case resultText(result, err) == early.String():
		r.conclude(s.Held, early, result, err)
	default:
		r.conclude(s.Held, r.plan(s.Held), result, err)
	}
}
