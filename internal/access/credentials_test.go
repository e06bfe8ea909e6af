package access_test

import (
	"testing"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
)

// A queue that backs off after a wrong address must not wait on once that is mended.
func TestAnAccessWithNoCredentialsIsSignalledToo(t *testing.T) {
	var m access.Manager
	given := m.Changed.Next()
	m.DetachCredentials(catalog.Name{Object: "events"}, "", "address", &catalog.Access{})()
	select {
	case <-given:
	default:
		t.Error("nothing was signalled")
	}
}
