package main

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/cloudtest/moto"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

// interrupter stops the program when it logs a load.
type interrupter context.CancelFunc

func (stop interrupter) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "pipe load") {
		stop()
	}
	return len(line), nil
}

func TestASecondRunLoadsOnlyWhatIsNew(t *testing.T) {
	for _, mode := range []string{"Poll", "Queue"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			a := moto.NewAccount(t)
			s := settings{dir: t.TempDir(), url: a.URL, poll: time.Second, opener: s3.Opener{Config: a.Config(), Endpoint: a.Access.Endpoint}}
			if mode == "Queue" {
				s.queue = a.Address
				a.SetLease(1) // the poll that the first run leaves behind may take the next message
			}
			backend, err := s.opener.Open(t.Context(), a.URL, stage.Access{})
			laketest.Check(t, err)
			for _, id := range []string{"1", "2"} {
				laketest.Check(t, laketest.Err(stage.New("", a.URL, backend).Put(t.Context(), id+".json", strings.NewReader(`{"id":`+id+`}`))))
				ctx, stop := context.WithTimeout(t.Context(), time.Minute)
				laketest.Check(t, run(ctx, s, slog.New(slog.NewTextHandler(interrupter(stop), nil))))
			}
			rows, err := laketest.Open(t, s.dir, penstock.Options{}).Exec(t.Context(), `SELECT payload:id::INT FROM raw ORDER BY 1`)
			laketest.Check(t, err)
			laketest.Equal(t, laketest.Drain(t, rows), "1 2")
		})
	}
}

func TestAFolderIsNeeded(t *testing.T) {
	laketest.Says(t, run(t.Context(), settings{}, nil), "-url must name a folder")
}
