package pipe_test

import (
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

// copyLocal runs a COPY into "t", by default from the stage "local".
func (r *rig) copyLocal(c pipe.Copy) *pipe.Result {
	r.t.Helper()
	c.Into = "t"
	if c.From == "" {
		c.From = "local"
	}
	result, err := r.Copy(r.t.Context(), c)
	r.ok(err)
	return result
}

func TestCopySkipsUnfinishedNamesInAFolder(t *testing.T) {
	for want, c := range map[string]pipe.Copy{
		".b.csv.Xy12=unfinished a.csv.part=unfinished c.csv=LOADED c.csv~=unfinished": {},
		"a.csv.part=unfinished": {Pattern: "a.*"},
		"a.csv.part=LOADED":     {Pattern: ".*[.]part"},
		".b.csv.Xy12=LOADED":    {Files: []string{".b.csv.Xy12"}},
		"c.csv~=LOADED":         {Prefix: "c.csv~"},
	} {
		r := newRig(t, "")
		dir := r.local()
		for i, name := range []string{".b.csv.Xy12", "a.csv.part", "c.csv", "c.csv~"} {
			r.write(filepath.Join(dir, name), strconv.Itoa(i))
		}
		result := r.copyLocal(c)
		laketest.Equal(t, brief(result), want)
		r.ok(result.Err())
	}
}

func TestCopyLoadsAnyNameThatAppearedWhole(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("a.part", "1")
	laketest.Equal(t, brief(l.Load(pipe.Copy{})), "a.part=LOADED")
}

func putJobOutput(r *rig) {
	for _, path := range []string{
		"out/_temporary/0/_temporary/attempt_1/part-0.csv", "out/_temporary/0/task_1/part-0.csv", "out/_SUCCESS", "out/.part-0.csv.crc",
		"out/_committed_123", "out/_started_123", "out/_common_metadata", "out/__magic_job-1/part-0.csv", "out_$folder$",
		"out/.spark-staging-0f3c8a1e-77/part-0.csv", "out/.hive-staging_hive_2026/part-0.csv", "out/part-1.csv._COPYING_",
	} {
		r.Put(path, "no row")
	}
	for i, path := range []string{"out/__NULL__/a.csv", "out/_temporary_staff/a.csv", "out/part-0.csv"} {
		r.Put(path, strconv.Itoa(i+1))
	}
}

func TestCopySkipsWhatAJobHasNotCommitted(t *testing.T) {
	for _, c := range []pipe.Copy{{}, {Pattern: ".*[.]csv"}, {Prefix: "out/"}, {DeleteWhere: "id > 0"}} {
		r := newRig(t, "")
		putJobOutput(r)
		contains(t, brief(r.Load(c)), "out/_temporary/0/task_1/part-0.csv=job")
		laketest.Equal(t, r.Rows(), "1 2 3")
	}
}

func TestCopyLoadsAJobsFilesIfAskedTo(t *testing.T) {
	for _, c := range []pipe.Copy{{Prefix: "_temporary/"}, {Pattern: "_temporary/.*"}, {Files: []string{"_temporary/a"}}} {
		l := laketest.New(t, "id INT")
		l.Put("_temporary/a", "1")
		laketest.Equal(t, brief(l.Load(c)), "_temporary/a=LOADED")
	}
}

func TestAPipeSkipsWhatAJobHasNotCommitted(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Events: "queue", Reconcile: time.Minute})
	putJobOutput(r)
	r.events.announce("out/_temporary/0/task_1/part-0.csv")
	r.Advance(time.Minute)
	r.drainTo("1 2 3")
	r.told("")
	laketest.Equal(t, r.wait("out/_SUCCESS", "a.tmp"), "out/_SUCCESS=job a.tmp=unfinished")
}
