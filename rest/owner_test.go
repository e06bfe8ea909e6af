package rest_test

import (
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/rest"
)

func (r *rig) cannotChange(name string) {
	r.t.Helper()
	for _, body := range []string{"", `{"offset_token":""}`, `{"offset_token":"99"}`} {
		r.do("PUT", channelPath(defaultPipe, name), body).want(403)
	}
	r.do("DELETE", channelPath(defaultPipe, name), "").want(403)
}

func TestAChannelThatGoMadeIsOnlyRead(t *testing.T) {
	r := newRig(t)
	own := must(r.OpenChannel(t.Context(), r.T, "c"))
	laketest.Check(t, own.Append(t.Context(), "7", channel.NDJSON([]byte(row(1)))))
	r.cannotChange("c")
	r.cannotChange("C")
	laketest.Check(t, own.Close(t.Context())) // so it was not fenced

	r.wait(31 * laketest.Day) // and it was given no expiry
	laketest.Equal(t, r.status(defaultPipe, "c").get("channel_statuses", "c", "last_committed_offset_token"), "7")
	laketest.Equal(t, r.rows(), "1")
}

func TestAResetChangesNoChannelsOwner(t *testing.T) {
	r := newRig(t)
	must(r.OpenChannel(t.Context(), r.T, "fed", channel.Options{Origin: "a topic"}))
	r.open("posted").want(200)
	laketest.Check(t, r.ResetChannel(t.Context(), r.T, "fed", "3"))
	laketest.Check(t, r.ResetChannel(t.Context(), r.T, "posted", "4"))
	r.cannotChange("fed")
	laketest.Equal(t, r.open("posted").get("channel_status", "last_committed_offset_token"), "4")
}

func TestACallerCannotKeepANameThatGoOpensLater(t *testing.T) {
	r := newRig(t)
	next := r.open("c").next()
	own := must(r.OpenChannel(t.Context(), r.T, "c"))
	r.append("c", next, 9).want(400, stale)
	r.cannotChange("c")
	laketest.Check(t, own.Close(t.Context()))

	laketest.Check(t, r.DropChannel(t.Context(), r.T, "c"))
	r.open("c").want(200)
}

func TestCloseReturnsALossThatNoClientWasToldOf(t *testing.T) {
	for _, evicted := range []bool{false, true} {
		r := newRig(t, rest.Options{MaxChannels: 1})
		next := r.do("PUT", channelPath("s", "c"), "").next()
		r.do("POST", rowsPath("s", "c")+"?continuationToken="+next, `{"n":1}`).want(200)
		laketest.Check(t, r.pipe("s").Pause(t.Context()))
		if evicted {
			r.open("other").want(200)
		} else {
			laketest.Says(t, r.Flush(t.Context()), "PAUSED")
		}
		laketest.Says(t, r.handler.Close(), "PAUSED")
	}
}

func TestCloseTakesAClientThatMovedForNoFailure(t *testing.T) {
	r := serve(t, laketest.OnDisk(t, "id INT"))
	r.append("c", r.open("c").next(), 1).want(200)
	serve(t, r.Peer(penstock.Options{})).open("c").want(200)
	laketest.Check(t, r.handler.Close())
	laketest.Equal(t, r.rows(), "")
}
