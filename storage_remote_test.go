package penstock_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// distant is a bucket whose folders are each a stage.Remote.
type distant struct{ stage.Opener }

type distantFolder struct{ stage.Backend }

func (distantFolder) CloseIdleConnections() {}

func (d distant) Open(ctx context.Context, url string, access stage.Access) (stage.Backend, error) {
	backend, err := d.Opener.Open(ctx, url, access)
	return distantFolder{backend}, err
}

func TestSmallDataFilesInABucketShareRoundTrips(t *testing.T) {
	laketest.SQLiteOnly(t)
	synctest.Test(t, func(t *testing.T) {
		ctx, bucket := t.Context(), &laketest.Storage{Backend: stage.Memory(nil)}
		options := penstock.Options{Storage: "s3://b/lake", Backends: []stage.Opener{distant{stage.Mount("s3", bucket)}}}
		l := laketest.Open(t, t.TempDir(), options).Define("id INT, a INT, b INT, c INT")
		const files, latency = 40, time.Second
		var want []string
		for i := range files {
			want = append(want, strconv.Itoa(i))
			l.Put(want[i], want[i]+",1,2,3")
			l.Load(pipe.Copy{})
		}
		var reads atomic.Int64
		refusal := errors.New("refused")
		bucket.Before = func(op, _ string, _ int64) error {
			if op == "read" {
				return refusal
			}
			return nil
		}
		laketest.Is(t, l.T.Compact(ctx), refusal)

		bucket.Before = func(op, _ string, _ int64) error {
			if op == "read" {
				reads.Add(1)
			}
			time.Sleep(latency) // on the bubble's clock
			return nil
		}
		inFewTrips := func(what string, work func(context.Context) error) {
			began := time.Now()
			laketest.Check(t, work(ctx))
			if trips := time.Since(began) / latency; trips > 10 {
				t.Errorf("to %s %d files took %d round trips in turn", what, files, trips)
			}
		}
		inFewTrips("compact", l.T.Compact)
		laketest.Equal(t, reads.Load(), files)
		l.Advance(laketest.Day)
		inFewTrips("delete", l.Sweep)
		laketest.Equal(t, l.Rows("id"), strings.Join(want, " "))
	})
}
