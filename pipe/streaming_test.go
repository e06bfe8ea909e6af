package pipe_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

var streamed = pipe.Copy{Into: "t", From: pipe.Streaming, Select: []string{"$1:id"}}

func TestAStreamingPipeHasNoFiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, ctx := laketest.New(t, "id INT"), t.Context()
		p, err := l.CreatePipe(ctx, "p", streamed)
		laketest.Check(t, err)
		for _, err := range []error{
			laketest.Err(p.InsertFiles(ctx, "a")), laketest.Err(p.Refresh(ctx, pipe.Refresh{})), p.Retry(ctx, "a"),
			laketest.Err(p.Wait(ctx, "a")), laketest.Err(p.Report(ctx, "")),
		} {
			laketest.Says(t, err, "it is a streaming pipe")
		}
		laketest.Says(t, laketest.Err(l.Copy(ctx, streamed)), "only a pipe")
		laketest.Check(t, p.Drain(ctx))

		running, stop := context.WithCancel(ctx)
		defer stop()
		go func() { _ = l.Run(running) }()
		synctest.Wait()
		status, err := p.Status(ctx)
		laketest.Check(t, err)
		laketest.Equal(t, status, pipe.Status{State: pipe.Running})
	})
}

func TestAStreamingPipeIsDefinedLikeAnyOther(t *testing.T) {
	l, ctx := laketest.New(t, "id INT"), t.Context()
	p, err := l.CreatePipe(ctx, "p", streamed)
	laketest.Check(t, err)
	c, o, err := p.Definition(ctx)
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(l.CreatePipe(ctx, "p", c, o)))

	c.Select = []string{"NO_SUCH($1)"}
	laketest.Is(t, laketest.Err(l.CreatePipe(ctx, "p", c)), penstock.ErrDiffers)
	laketest.Says(t, p.Alter(ctx, c), "NO_SUCH")
	c.Prefix, c.Format, c.OnError = "x", format.JSON{}, pipe.SkipFile
	laketest.Says(t, p.Alter(ctx, c, pipe.Options{AutoIngest: true}), "cannot have AutoIngest, Format, OnError, Prefix")

	files := laketest.FromIn(pipe.Copy{})
	laketest.Says(t, p.Alter(ctx, files), "only Replace")
	laketest.Check(t, laketest.Err(p.Replace(ctx, files)))
	laketest.Check(t, laketest.Err(p.InsertFiles(ctx, "a")))
	gone, err := p.Replace(ctx, streamed)
	laketest.Check(t, err)
	laketest.Equal(t, gone.Queued, 1)
}
