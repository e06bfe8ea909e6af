package access_test

import (
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
)

func TestAWatchIsRefusedWhereAListingIs(t *testing.T) {
	ctx := t.Context()
	db, err := penstock.Open(ctx, "", &penstock.Options{Backends: []stage.Opener{stage.Mount("s3", stage.Memory(nil))}})
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, db.Close()) })
	rows, err := db.Exec(ctx, `CREATE STORAGE INTEGRATION i TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE
		STORAGE_AWS_ROLE_ARN = 'role' STORAGE_ALLOWED_LOCATIONS = ('*') STORAGE_BLOCKED_LOCATIONS = ('s3://b/private');
		CREATE STAGE s URL = 's3://b/' STORAGE_INTEGRATION = i`)
	laketest.Check(t, err)
	rows.Release()
	s, err := db.Stage(ctx, "s")
	laketest.Check(t, err)
	watcher, ok := s.Backend().(stage.Watcher)
	if !ok {
		t.Fatal("the guard of a backend that can be watched cannot be watched")
	}

	for _, prefix := range []string{"", "priv", "private/a"} {
		laketest.Is(t, laketest.Err(watcher.Watch(ctx, prefix)), stage.ErrDenied)
	}

	subscription, err := watcher.Watch(ctx, "open/")
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, subscription.Close()) })
	laketest.Check(t, laketest.Err(s.Put(ctx, "open/a", strings.NewReader("1"))))
	delivery, err := subscription.Receive(ctx, true)
	laketest.Check(t, err)
	laketest.Equal(t, len(delivery.Events), 1)
	laketest.Equal(t, delivery.Events[0].Path, "open/a")
}
