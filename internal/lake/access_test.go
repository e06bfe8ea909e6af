package lake_test

import (
	"testing"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
)

// A queue that backs off after a wrong address must not wait on once that is mended.
func TestAnAccessWithNoCredentialsIsSignalledToo(t *testing.T) {
	var l lake.Lake
	given := l.AccessGiven.Next()
	l.Seal(catalog.Name{Object: "events"}, "", "address", &catalog.Access{})()
	select {
	case <-given:
	default:
		t.Error("nothing was signalled")
	}
}
