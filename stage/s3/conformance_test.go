package s3_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/penstock/penstock/internal/test/cloudtest"
	"github.com/penstock/penstock/internal/test/cloudtest/moto"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
	"github.com/penstock/penstock/stage/stagetest"
)

func open(t testing.TB, opener stage.Opener, url string, access stage.Access) stage.Backend {
	t.Helper()
	backend, err := opener.Open(t.Context(), url, access)
	laketest.Check(t, err)
	t.Cleanup(backend.(stage.Remote).CloseIdleConnections)
	return backend
}

func TestConformance(t *testing.T) {
	const pageSize = 4
	stagetest.Run(t, stagetest.Harness{PageSize: pageSize, New: func(t *testing.T) stage.Backend {
		s := moto.NewStorage(t)
		forward := forwardTo(t, s.Access.Endpoint)
		var creating sync.Mutex // S3 checks If-None-Match and writes in one step, and moto in two
		m := newMock(t, func(w http.ResponseWriter, r request) {
			if r.Header.Get("If-None-Match") != "" {
				creating.Lock()
				defer creating.Unlock()
			}
			forward(w, r)
		})
		return open(t, s3.WithPageSize(pageSize), s.URL, m.access())
	}})
}

func TestStorage(t *testing.T) { cloudtest.RunStorage(t, moto.NewStorage) }

func TestIngest(t *testing.T) { cloudtest.RunIngest(t, moto.New) }
