package azure_test

import (
	"testing"

	"github.com/penstock/penstock/internal/test/cloudtest"
	"github.com/penstock/penstock/internal/test/cloudtest/azurite"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/azure"
	"github.com/penstock/penstock/stage/stagetest"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

func open(t *testing.T, opener stage.Opener, url string, access stage.Access) stage.Backend {
	t.Helper()
	backend, err := opener.Open(t.Context(), url, access)
	laketest.Check(t, err)
	t.Cleanup(backend.(stage.Remote).CloseIdleConnections)
	return backend
}

func openQueue(t *testing.T, opener stage.QueueOpener, address string, access stage.Access) stage.Subscription {
	t.Helper()
	queue, err := opener.OpenQueue(t.Context(), address, access)
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, queue.Close()) })
	return queue
}

func TestConformance(t *testing.T) {
	const pageSize = 4
	stagetest.Run(t, stagetest.Harness{PageSize: pageSize, New: func(t *testing.T) stage.Backend {
		c := azurite.New(t)
		return open(t, azure.WithPageSize(pageSize), c.URL, c.Access)
	}})
}

func TestStorage(t *testing.T) {
	cloudtest.RunStorage(t, func(t *testing.T) cloudtest.Storage { return azurite.New(t).Storage })
}

func TestIngest(t *testing.T) { cloudtest.RunIngest(t, azurite.New) }
