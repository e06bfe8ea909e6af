package iceberg_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table/iceberg"
)

// The text is short enough to be whole in the bounds of its file.
const secret = "zz.secret@x.org"

var eraseSecret = penstock.Erasure{Table: "t", Where: "email = ?", Args: []any{secret}, Text: secret}

func (r *rig) insertSecret() {
	r.exec(`ALTER TABLE t ADD COLUMN email VARCHAR; INSERT INTO t VALUES (1, 'ann'); INSERT INTO t VALUES (2, 'bob'), (3, '` + secret + `')`)
}

func (r *rig) filesWithSecret() []string {
	r.t.Helper()
	paths, err := laketest.FilesWith(r.dir, secret)
	laketest.Check(r.t, err)
	return paths
}

func TestErasureReachesSnapshotsAndManifests(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		r.insertSecret()
		reader := r.follow()
		laketest.Equal(t, strings.Contains(fmt.Sprint(r.filesWithSecret()), ".avro"), true)

		laketest.Check(t, laketest.Err(r.Erase(t.Context(), eraseSecret)))
		laketest.Equal(t, fmt.Sprint(r.filesWithSecret()), "[]")
		found := r.verify()
		laketest.Equal(t, len(found.Metadata().Snapshots()), 1)
		// A reader that was up to date goes on.
		unseen, err := reader.unseen(found)
		laketest.Check(t, err)
		laketest.Equal(t, len(unseen), 1)
	})
}

func TestErasureOfAPublishedTableNeedsAPublisher(t *testing.T) {
	r := newRig(t, iceberg.Publisher{}, nil)
	r.insertSecret()
	r.publish()
	laketest.Says(t, laketest.Err(r.Peer(penstock.Options{}).Erase(t.Context(), eraseSecret)), "no publisher")
	laketest.Check(t, laketest.Err(r.Erase(t.Context(), eraseSecret)))
	laketest.Equal(t, fmt.Sprint(r.filesWithSecret()), "[]")
}
