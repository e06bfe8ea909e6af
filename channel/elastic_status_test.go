package channel_test

import (
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
)

func TestElasticStatusFromAnotherProcess(t *testing.T) {
	ctx := t.Context()
	l := laketest.OnDisk(t, "id INT")
	observer := l.Peer(penstock.Options{ReadOnly: true})
	status, err := observer.ElasticStatus(ctx, observer.T)
	laketest.Check(t, err)
	laketest.Equal(t, status.Active.IsZero(), true)

	elastic, err := l.OpenElastic(ctx, l.T)
	laketest.Check(t, err)
	_, err = elastic.Append(ctx, channel.NDJSON([]byte(`{"id":1}`+"\n"+`{"id":"x"}`+"\n"+`{"id":3}`)))
	laketest.Check(t, err)
	laketest.Check(t, l.Flush(ctx))
	status, err = observer.ElasticStatus(ctx, observer.T)
	laketest.Check(t, err)
	laketest.Equal(t, [2]int64{status.RowsLoaded, status.RowsRejected}, [2]int64{2, 1})
}
