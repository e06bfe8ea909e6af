package pipetest

import (
	"strings"
	"time"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/stage"
)

// UntilMended makes [Lake.FailReads] last until [Lake.MendReads].
const UntilMended = -1

// DropEvent loses the file's next event, so call it before the file is put. The
// test fails if no such event comes.
func (l *Lake) DropEvent(stage, path string) {
	l.t.Helper()
	b, key := l.locate("DropEvent", stage, path)
	l.events.expect(b.root+key, eventFault{drop: true})
}

// DelayEvent holds back the file's next event until the clock has advanced by d
// from when the file is put. The test fails if no such event comes.
func (l *Lake) DelayEvent(stage, path string, d time.Duration) {
	l.t.Helper()
	if d <= 0 {
		l.t.Fatalf("pipetest: DelayEvent needs a delay above zero, not %v", d)
	}
	b, key := l.locate("DelayEvent", stage, path)
	l.events.expect(b.root+key, eventFault{delay: d})
}

// RepeatEvent announces again, now, a file that was put before. The file may
// have been removed since.
func (l *Lake) RepeatEvent(stage, path string) {
	l.t.Helper()
	b, key := l.locate("RepeatEvent", stage, path)
	if !l.events.wasAnnounced(b.root + key) {
		l.t.Fatalf("pipetest: RepeatEvent: no file was put at %q", b.root+key)
	}
	l.check(l.events.announce(l.t.Context(), b.root+key))
}

// FailReads makes the file fail to open that many times, or [UntilMended]. The
// file is still listed, and need not exist yet. A nil err is [stage.ErrTransient].
func (l *Lake) FailReads(stage, path string, times int, err error) {
	l.t.Helper()
	if times < 1 && times != UntilMended {
		l.t.Fatalf("pipetest: FailReads needs a count above zero or UntilMended, not %d", times)
	}
	b, key := l.locate("FailReads", stage, path)
	b.setFault(key, readFault{times, orTransient(err)})
}

func orTransient(err error) error {
	if err == nil {
		return stage.ErrTransient
	}
	return err
}

// MendReads undoes [Lake.FailReads].
func (l *Lake) MendReads(stage, path string) {
	l.t.Helper()
	if b, key := l.locate("MendReads", stage, path); !b.setFault(key, readFault{}) {
		l.t.Fatalf("pipetest: MendReads: FailReads was not called for %q", b.root+key)
	}
}

// locate finds the bucket that holds a stage's file, and the file's path in it.
func (l *Lake) locate(method, stageName, path string) (b *bucket, key string) {
	l.t.Helper()
	s := l.stage(stageName)
	l.check(stage.CheckPath(path))
	scheme, folder, _ := strings.Cut(access.NormalizeScheme(s.URL()), "://")
	if l.buckets[scheme] == nil {
		l.t.Fatalf("pipetest: %s cannot act on stage %q: the kit does not serve the reads or events of %s stages; "+
			"give the stage a URL that starts with one of %s://", method, stageName, scheme, strings.Join(schemes, "://, "))
	}
	return l.buckets[scheme], folder + path
}
