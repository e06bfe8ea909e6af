package main

import (
	"io"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
)

// The test with a broker is in internal/test/outside/examples.
func TestBrokersAreNeeded(t *testing.T) {
	laketest.Says(t, run(t.Context(), "", "orders", t.TempDir(), io.Discard), "-brokers")
}
