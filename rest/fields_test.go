package rest_test

import (
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func TestOnlyTheDefaultPipeLeavesOutAFieldWithNoColumn(t *testing.T) {
	r := newRig(t)
	must(r.CreatePipe(t.Context(), "named", pipe.Copy{Into: "t", From: pipe.Streaming}))
	r.do("POST", rowsPath("named", "ELASTIC"), `{"id":1,"extra":1}`+"\n").want(200)
	laketest.Equal(t, r.status("named", "ELASTIC").get("channel_statuses", "ELASTIC", "rows_errors"), "1")

	r.do("POST", rowsPath(defaultPipe, "ELASTIC"), `{"id":2,"extra":1}`+"\n").want(200)
	r.do("POST", rowsPath(defaultPipe, "c")+"?continuationToken="+r.open("c").next(), `{"id":3,"extra":1}`+"\n").want(200)
	laketest.Check(t, r.Flush(t.Context()))
	laketest.Equal(t, r.rows(), "2 3")
}
