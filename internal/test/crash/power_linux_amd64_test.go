package crash

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/penstock/penstock/internal/test/laketest"
)

var (
	seed      = flag.Uint64("seed", 1, "chooses what a power loss leaves of the writes that were not synced")
	everyPage = flag.Bool("every-page", false, "break each of a run of writes to one file, and not each seventh")
)

// points picks the calls to break. SQLite writes twice for each page of a commit.
type points struct {
	last    systemCall
	repeats int
}

func (p *points) has(call *systemCall) bool {
	if p.repeats++; call.effect != writes || p.last.effect != writes || call.path != p.last.path {
		p.repeats = 0
	}
	p.last = *call
	return *everyPage || p.repeats%7 == 0
}

// outage is a disk after a power loss.
type outage struct {
	when    string
	image   fstest.MapFS
	allowed []state
}

func TestPowerIsLostAtEachCall(t *testing.T) {
	c, luck := startChild(t), rand.New(rand.NewPCG(*seed, 0))
	disk := c.use(t.TempDir())
	defer disk.close()
	for i, s := range script {
		var outages []outage
		var p points
		calls := 0
		c.watch(func(call *systemCall) verdict {
			when, allowed := "once it was acknowledged", []state{finalState(i)}
			if calls++; call != nil {
				if !p.has(call) || s.usual || calls%stride() != 0 {
					return verdict{}
				}
				when, allowed = fmt.Sprintf("before call %d, %s %s", calls, call.effect, call.path), statesOf(i)
			}
			for _, o := range []outage{{"with what was synced " + when, disk.image(nil), allowed}, {"with some more " + when, disk.image(luck), allowed}} {
				if !slices.ContainsFunc(outages, o.equals) {
					outages = append(outages, o)
				}
			}
			return verdict{}
		})
		c.must("with no fault", s.name)
		c.watch(nil)
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			t.Logf("%d calls, %d disks", calls, len(outages))
			for _, o := range outages {
				o.recover(t, i)
			}
		})
	}
}

func (o outage) equals(other outage) bool {
	sameBytes := func(a, b *fstest.MapFile) bool { return bytes.Equal(a.Data, b.Data) }
	return slices.Equal(o.allowed, other.allowed) && maps.EqualFunc(o.image, other.image, sameBytes)
}

// recover opens the disk, and does the step again, since a program that was
// acknowledged may have lost its own note of that.
func (o outage) recover(t *testing.T, i int) {
	p := &program{dir: t.TempDir(), restored: true}
	defer func() { laketest.Check(t, p.close()) }()
	laketest.Check(t, os.CopyFS(p.dir, o.image))
	p.expect(t, o.when, o.allowed...)
	if err := script[i].do(t.Context(), p); err != nil {
		t.Fatalf("%s, the retry failed: %v", o.when, err)
	}
	p.expect(t, o.when+", and a retry", finalState(i))
	p.expectSound(t, o.when)
}

// trouble is a way for a disk, or the process, to fail.
type trouble struct {
	effects []effect // of the calls that it can strike
	verdict
	lasts  bool     // it strikes every later call too
	atOnce bool     // it is there before the step
	says   []string // the error has one of these
}

func TestTheDiskFillsAtEachCall(t *testing.T) {
	troubleEachCall(t, trouble{
		effects: []effect{writes, creates}, verdict: verdict{fail: syscall.ENOSPC}, lasts: true,
		says: []string{"no space left"},
	})
}

func TestEachSyncFails(t *testing.T) {
	troubleEachCall(t, trouble{effects: []effect{syncs}, verdict: verdict{fail: syscall.EIO}, says: []string{"input/output error", "disk I/O error"}})
}

func TestTheProcessIsKilledAtEachSync(t *testing.T) {
	troubleEachCall(t, trouble{effects: []effect{syncs}, verdict: verdict{kill: true}, says: []string{errKilled.Error()}})
}

func TestTheFolderIsReadOnly(t *testing.T) {
	troubleEachCall(t, trouble{
		effects: []effect{creates, renames, removes}, verdict: verdict{fail: syscall.EACCES}, lasts: true, atOnce: true,
		says: []string{"permission denied"},
	})
}

func TestTheFileSystemIsReadOnly(t *testing.T) {
	troubleEachCall(t, trouble{
		effects: []effect{writes, creates, renames, removes}, verdict: verdict{fail: syscall.EROFS}, lasts: true, atOnce: true,
		says: []string{"read-only"},
	})
}

func troubleEachCall(t *testing.T, tr trouble) {
	eachStep(t, func(t *testing.T, i int, before func(*testing.T) string) {
		c := startChild(t)
		for n := 1; tr.strike(t, c, before(t), i, n) && !tr.atOnce; {
			n += stride()
		}
	})
}

// strike also cuts the power after the retry, which must have synced whatever
// the first try left unsynced and it relies on.
func (tr trouble) strike(t *testing.T, c *child, dir string, i, n int) (reached bool) {
	disk := c.use(dir)
	defer disk.close()
	if !opens(i) {
		c.must("with no fault", doOpen)
	}
	var p points
	when, calls := "", 0
	c.watch(func(call *systemCall) verdict {
		if call == nil || !slices.Contains(tr.effects, call.effect) || when != "" && !tr.lasts {
			return verdict{}
		}
		if when == "" && p.has(call) {
			if calls++; calls == n {
				when = fmt.Sprintf("after call %d, %s %s", n, call.effect, call.path)
			}
		}
		if when == "" {
			return verdict{}
		}
		return tr.verdict
	})
	_, err := c.do(script[i].name)
	if c.watch(nil); when == "" {
		laketest.Check(t, err)
		c.must("with no fault", doClose)
		return false
	}

	if err != nil {
		if !slices.ContainsFunc(tr.says, func(cause string) bool { return strings.Contains(err.Error(), cause) }) {
			t.Errorf("%s, the error hides its cause: %v", when, err)
		}
		if s := c.must(when, doLook); !slices.Contains(statesOf(i), s) {
			t.Fatalf("%s, the lake is %+v", when, s)
		}
		c.must(when, script[i].name)
	}
	c.mu.Lock()
	image := disk.image(nil)
	c.mu.Unlock()
	outage{when + ", and then a power loss", image, []state{finalState(i)}}.recover(t, i)
	if c.must(when, doClose); len(c.openFiles()) > 0 {
		t.Fatalf("%s, these stay open: %v", when, c.openFiles())
	}
	return true
}
