package rest_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/rest"
)

func TestOpenAppendAndStatus(t *testing.T) {
	r := newRig(t)
	opened := r.open("Part0")
	const head = `{"database_name":"PENSTOCK","schema_name":"PUBLIC","pipe_name":"t-STREAMING","channel_name":"Part0","channel_status_code":"SUCCESS",`
	laketest.Equal(t, opened.get("channel_status"), head+`"last_committed_offset_token":null,"created_on_ms":1740830400000,"rows_inserted":0,"rows_parsed":0,`+
		`"rows_error_count":0,"last_error_offset_upper_bound":null,"last_error_message":null,"last_error_timestamp":null,"snowflake_avg_processing_latency_ms":0}`)

	next := r.do("POST", rowsPath("T-Streaming", "PART0")+"?startOffsetToken=1&endOffsetToken=4&continuationToken="+opened.next(),
		"{\"ID\":1}\r\n{broken\n{\"id\":\"4111-secret\"}\n{\"id\":2}\n", "Content-Type", "application/x-ndjson").next()
	r.append("part0", next, 5).want(200)
	laketest.Equal(t, r.status(defaultPipe, "Part0").get("channel_statuses", "Part0", "last_committed_offset_token"), "null")
	r.Advance(2 * time.Second)
	laketest.Equal(t, r.rows(), "1 2 5")
	laketest.Equal(t, r.status(defaultPipe, "Part0", "PART0", "unknown").body, `{"channel_statuses":{"Part0":`+head+
		`"last_committed_offset_token":"5","created_on_ms":1740830400000,"rows_inserted":3,"rows_parsed":5,"rows_errors":2,"last_error_offset_upper_bound":"4",`+
		`"last_error_message":"a row was rejected with error 100038 (conversion); the table's rejected rows have the row and the cause",`+
		`"last_error_timestamp":1740830402000,"snowflake_avg_processing_latency_ms":2000}}}`)

	reopened := r.open("pART0")
	laketest.Equal(t, reopened.get("channel_status", "last_committed_offset_token")+reopened.get("channel_status", "rows_error_count"), "52")
	r.append("Part0", reopened.next(), 5).want(200)
	laketest.Equal(t, r.rows(), "1 2 5 5") // offset tokens filter nothing
}

func TestOpenSetsTheOffsetToken(t *testing.T) {
	r := newRig(t)
	for _, step := range [][2]string{{`{"offset_token":"7"}`, "7"}, {`{"offset_token":null}`, "7"}, {"", "7"}, {`{"offset_token":"3"}`, "3"}, {`{"offset_token":""}`, "null"}} {
		laketest.Equal(t, r.do("PUT", channelPath(defaultPipe, "c"), step[0]).get("channel_status", "last_committed_offset_token"), step[1])
		laketest.Equal(t, r.status(defaultPipe, "c").get("channel_statuses", "c", "last_committed_offset_token"), step[1])
	}
}

func TestUncommittedRows(t *testing.T) {
	r := newRig(t)
	const careful = `{"fail_on_uncommitted_rows":true}`
	path := channelPath(defaultPipe, "c")
	next := r.append("c", r.do("PUT", path, careful).next(), 1).next()
	r.do("PUT", path, careful).want(409, "ERR_CHANNEL_HAS_UNCOMMITTED_DATA")
	r.do("DELETE", path, careful).want(409, "ERR_CHANNEL_HAS_UNCOMMITTED_DATA")
	r.append("c", next, 2).want(200)
	laketest.Equal(t, r.rows(), "1 2")

	next = r.append("c", r.do("PUT", path, careful).next(), 3).next()
	reopened := r.open("c")
	laketest.Equal(t, reopened.get("channel_status", "last_committed_offset_token"), "2")
	r.append("c", next, 4).want(400, stale)
	next = r.append("c", reopened.next(), 5).next()
	laketest.Equal(t, r.do("DELETE", path, "").want(200).body, `{"message":"OK"}`)
	laketest.Equal(t, r.rows(), "1 2")

	r.append("c", next, 6).want(404)
	r.do("DELETE", path, "").want(404)
	laketest.Equal(t, r.status(defaultPipe, "c").body, `{"channel_statuses":{}}`)
	laketest.Equal(t, r.open("c").get("channel_status", "last_committed_offset_token"), "null")
	r.append("c", next, 6).want(400, stale)
}

func TestAnIdleChannelExpires(t *testing.T) {
	r := newRig(t)
	next := r.append("c", r.open("c").next(), 1).next()
	r.rows()
	r.wait(29 * laketest.Day)
	laketest.Equal(t, r.status(defaultPipe, "c").get("channel_statuses", "c", "last_committed_offset_token"), "1")
	r.wait(laketest.Day)
	r.append("c", next, 2).want(404)
	laketest.Equal(t, r.open("c").get("channel_status", "last_committed_offset_token"), "null")
}

func TestEachPipeHasItsOwnChannels(t *testing.T) {
	r := newRig(t)
	next := r.append("c", r.open("c").next(), 1).next()
	r.rows()
	r.do("DELETE", channelPath("s", "c"), "").want(404)
	opened := r.do("PUT", channelPath("S", "c"), "")
	laketest.Equal(t, opened.get("channel_status", "last_committed_offset_token")+opened.get("channel_status", "channel_name"), "nullc")
	r.do("POST", rowsPath("s", "c")+"?offsetToken=x&continuationToken="+next, `{"n":9}`).want(400, stale)
	r.do("POST", rowsPath("s", "c")+"?offsetToken=x&continuationToken="+opened.next(), `{"n":7}`).want(200)
	laketest.Equal(t, r.rows(), "1 70")
	r.append("c", next, 2).want(200)
	laketest.Equal(t, r.rows(), "1 70 2")
	laketest.Equal(t, r.status(defaultPipe, "c").get("channel_statuses", "c", "last_committed_offset_token"), "2")

	r.do("DELETE", channelPath(defaultPipe, "c"), "").want(200)
	laketest.Equal(t, r.do("PUT", channelPath("s", "C"), "").get("channel_status", "last_committed_offset_token"), "x")

	// The name that the channel is stored under does not reach it.
	laketest.Equal(t, r.open("c@PENSTOCK.PUBLIC.S").get("channel_status", "last_committed_offset_token"), "null")
	r.do("PUT", channelPath("s", "c@PENSTOCK.PUBLIC.S"), "").want(400)
	laketest.Equal(t, r.status("s", "c").get("channel_statuses", "c", "last_committed_offset_token"), "x")
}

func TestAChannelKeepsItsTokenWhenItsTableIsRenamed(t *testing.T) {
	r := newRig(t)
	r.do("PUT", channelPath("s", "c"), "").want(200) // which takes the plain name
	r.append("c", r.open("c").next(), 1).want(200)
	r.rows()
	must(r.Exec(t.Context(), "ALTER TABLE t RENAME TO u"))
	laketest.Equal(t, r.do("PUT", channelPath("u-streaming", "c"), "").get("channel_status", "last_committed_offset_token"), "1")
}

func TestARefusedOpenLeavesTheOffsetToken(t *testing.T) {
	r := newRig(t)
	r.do("PUT", channelPath("s", "c"), `{"offset_token":"7"}`).want(200)
	laketest.Check(t, r.pipe("s").Pause(t.Context()))
	r.do("PUT", channelPath("s", "c"), `{"offset_token":""}`).want(409, "ERR_PIPE_NOT_RUNNING")
	laketest.Check(t, r.pipe("s").Resume(t.Context()))
	laketest.Equal(t, r.do("PUT", channelPath("s", "c"), "").get("channel_status", "last_committed_offset_token"), "7")
}

func TestAChannelWithAnOriginIsOnlyRead(t *testing.T) {
	r := newRig(t)
	fed := must(r.OpenChannel(t.Context(), r.T, "c", channel.Options{Origin: "a topic"}))
	laketest.Check(t, fed.Append(t.Context(), "7", channel.NDJSON([]byte(row(1)))))
	r.do("PUT", channelPath(defaultPipe, "C"), `{"offset_token":"99"}`).want(403, "ERR_CHANNEL_HAS_ORIGIN")
	r.do("DELETE", channelPath(defaultPipe, "c"), "").want(403, "ERR_CHANNEL_HAS_ORIGIN")
	laketest.Equal(t, r.rows(), "1")
	laketest.Equal(t, r.status(defaultPipe, "c").get("channel_statuses", "c", "last_committed_offset_token"), "7")
}

func TestAFailedCommitNeedsAReopen(t *testing.T) {
	r := newRig(t)
	send := func(token string) response {
		return r.do("POST", rowsPath("s", "c")+"?continuationToken="+token, `{"n":1}`)
	}
	code := func() string { return r.status("s", "c").get("channel_statuses", "c", "channel_status_code") }
	first := r.do("PUT", channelPath("s", "c"), "").next()
	next := send(first).next()
	laketest.Check(t, r.pipe("s").Pause(t.Context()))
	laketest.Says(t, r.Flush(t.Context()), "PAUSED")

	send(first).want(409, "ERR_CHANNEL_MUST_BE_REOPENED")
	send(next).want(409, "ERR_CHANNEL_MUST_BE_REOPENED")
	laketest.Equal(t, code(), "ERR_CHANNEL_MUST_BE_REOPENED")
	r.do("PUT", channelPath("s", "c"), "").want(409, "ERR_PIPE_NOT_RUNNING")
	r.do("POST", rowsPath("s", "ELASTIC"), `{"n":1}`).want(409, "ERR_PIPE_NOT_RUNNING")

	laketest.Check(t, r.pipe("s").Resume(t.Context()))
	serve(t, r.Lake).do("PUT", channelPath("s", "c"), "").want(200)
	laketest.Equal(t, code(), "SUCCESS")
	send(r.do("PUT", channelPath("s", "c"), "").next()).want(200)
	laketest.Equal(t, r.rows(), "10")
}

func TestAFaultsCauseIsOnlyLogged(t *testing.T) {
	dir := t.TempDir()
	r := serve(t, laketest.Open(t, dir, penstock.Options{}).Define("id INT"))
	r.do("POST", tableRows, row(1)).want(200)
	data := filepath.Join(dir, "data")
	folder := filepath.Join(data, must(os.ReadDir(data))[0].Name())
	laketest.Check(t, errors.Join(os.Rename(folder, folder+".away"), os.WriteFile(folder, nil, 0o600)))
	failed := r.do("POST", tableRows+"?requestId=a", row(2)).want(500, "INTERNAL_ERROR")
	laketest.Equal(t, strings.Contains(failed.body, "commit"), false)
	laketest.Equal(t, strings.Contains(r.log.text.String(), "a commit failed"), true)

	laketest.Check(t, errors.Join(os.Remove(folder), os.Rename(folder+".away", folder)))
	r.do("POST", tableRows+"?requestId=a&retryCount=1", row(2)).want(200)
	laketest.Equal(t, r.Rows(), "1 2")
}

func TestMalformedStreamingRequests(t *testing.T) {
	r := newRig(t)
	first := r.open("c").next()
	long := strings.Repeat("x", 4097)
	for _, body := range []string{"{", "[]", `{"offset_token":7}`, `{"fail_on_uncommitted_rows":"yes"}`, `{"offset_token":"` + long + `"}`} {
		r.do("PUT", channelPath(defaultPipe, "c"), body).want(400)
	}
	r.do("DELETE", channelPath(defaultPipe, "c"), "{").want(400)
	for _, name := range []string{"elastic", "a\x00", "\xff", long} {
		r.open(name).want(400)
		r.do("DELETE", channelPath(defaultPipe, name), "").want(400)
	}
	for _, query := range []string{"offsetToken=" + long, "offsetToken=%ff", "offsetToken=a;b", "offsetToken=1&endOffsetToken=2", "startOffsetToken=1"} {
		r.do("POST", rowsPath(defaultPipe, "c")+"?continuationToken="+first+"&"+query, row(9)).want(400, "INVALID_REQUEST")
	}
	missing := r.do("POST", rowsPath(defaultPipe, "c"), row(9)).want(400, "INVALID_REQUEST")
	laketest.Equal(t, missing.body, `{"code":"INVALID_REQUEST","message":"`+missing.get("message")+`"}`)
	r.do("PUT", channelPath("p", "c"), "").want(400)
	r.status(defaultPipe).want(400)

	r.append("unknown", first, 9).want(404)
	for _, change := range [][2]string{{"penstock", "no"}, {"public", "no"}, {defaultPipe, "no"}, {defaultPipe, "no-streaming"}, {defaultPipe, "-streaming"}, {"public", "%00"}} {
		r.do("PUT", strings.Replace(channelPath(defaultPipe, "c"), change[0], change[1], 1), "").want(404, "ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED")
	}
	r.do("POST", "/v2/streaming/"+schema+"pipes/s:pipe-info", "{}").want(404, "NOT_FOUND")
	r.append("c", first, 1).want(200)
	laketest.Equal(t, r.rows(), "1")
}

func TestHostileNamesStayData(t *testing.T) {
	r := newRig(t)
	for i, name := range []string{"../../x", "a/b", `'; DROP TABLE t; --`, `"`, "a\nb", "%2F", "c:bulk-channel-status", "é ü"} {
		r.append(name, r.open(name).next(), i).want(200)
		r.rows()
		laketest.Equal(t, r.status(defaultPipe, name).get("channel_statuses", name, "last_committed_offset_token"), fmt.Sprint(i))
	}
	odd := must(r.CreateTable(t.Context(), `"a.b/c"`, laketest.Columns("id INT")))
	for _, name := range []string{"a.b%2Fc", "%22A.B%2FC%22"} {
		r.do("POST", strings.Replace(tableRows, "/t/", "/"+name+"/", 1), row(1)).want(200)
	}
	laketest.Equal(t, laketest.Drain(t, must(odd.Scan(t.Context()))), "1 1")
	r.do("POST", strings.Replace(tableRows, "/t/", "/public.t/", 1), row(1)).want(404)
}

func TestTheIdlestChannelMakesRoom(t *testing.T) {
	r := newRig(t, rest.Options{MaxChannels: 2})
	a, b := r.open("a").next(), r.open("b").next()
	b = r.append("b", b, 1).next()
	a = r.append("a", a, 2).next()
	r.append("unknown", a, 9).want(404)
	r.open("c").want(200)
	laketest.Equal(t, r.Rows(), "1 2")
	r.append("b", b, 9).want(400, stale)
	a = r.append("a", a, 3).next()

	r.open("c").want(200)
	r.do("DELETE", channelPath(defaultPipe, "c"), "").want(200)
	laketest.Equal(t, r.open("b").get("channel_status", "last_committed_offset_token"), "1")
	r.append("a", a, 4).want(200)
}

func TestCloseCommits(t *testing.T) {
	r := newRig(t)
	next := r.append("c", r.open("c").next(), 1).next()
	laketest.Check(t, r.handler.Close())
	laketest.Equal(t, r.Rows(), "1")
	r.append("c", next, 2).want(503)
	r.insert("", "a.csv").want(503)

	r = newRig(t)
	laketest.Check(t, r.Close())
	r.open("c").want(503)
	r.insert("", "a.csv").want(503)
}

func TestElastic(t *testing.T) {
	r := newRig(t, rest.Options{Users: []rest.User{{Name: "u", Keys: public(key), Insert: []string{"t"}}}})
	laketest.Equal(t, r.status(defaultPipe, "ELASTIC").body, `{"channel_statuses":{}}`)
	laketest.Equal(t, r.do("POST", tableRows, row(1)).body, `{"message":"OK"}`)
	r.do("POST", tableRows, row(1)+"oops\n").want(200)
	r.do("POST", tableRows+"?requestId=a&retryCount=0", row(2)).want(200)
	r.do("POST", rowsPath(defaultPipe, "elastic")+"?requestId=a&retryCount=1", row(2)).want(200)
	serve(t, r.Lake).do("POST", tableRows+"?requestId=a&retryCount=2", row(2)).want(200)
	laketest.Equal(t, r.Rows(), "1 1 2")

	r.as("U").do("POST", tableRows+"?requestId=a", row(2)).want(200)
	r.do("POST", tableRows+"?requestId=a", row(3)).want(200)
	r.do("POST", rowsPath("s", "ELASTIC")+"?requestId=a", `{"n":4}`).want(200)
	for _, query := range []string{"continuationToken=x", "offsetToken=1", "startOffsetToken=1", "endOffsetToken=", "retryCount=-1", "requestId=" + strings.Repeat("x", 257)} {
		r.do("POST", tableRows+"?"+query, row(9)).want(400)
	}
	laketest.Equal(t, r.rows(), "1 1 2 2 3 40")
	status := r.status(defaultPipe, "ELASTIC")
	laketest.Equal(t, status.get("channel_statuses", "ELASTIC", "rows_inserted")+status.get("channel_statuses", "ELASTIC", "rows_errors"), "61")
}
