package rest_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

// The requests are those of SimpleIngestManager, in Snowflake's Python package snowflake-ingest.
func TestThePythonClientsRequests(t *testing.T) {
	r := newRig(t)
	server := httptest.NewServer(r.handler)
	defer server.Close()
	id := uuid.NewString()
	call := func(method, endpoint, query, body string) response {
		request := must(http.NewRequestWithContext(t.Context(), method, server.URL+"/v1/data/pipes/"+endpoint+"?requestId="+id+query, strings.NewReader(body)))
		request.Header.Set("Authorization", "BEARER "+r.keyPair)
		request.Header.Set("User-Agent", "SnowpipePythonSDK/1.0.13/3.11.7/Linux")
		request.Header.Set("Accept", "*/*")
		if body != "" {
			request.Header.Set("Content-Type", "application/json")
		}
		got := must(server.Client().Do(request))
		defer func() { laketest.Check(t, got.Body.Close()) }()
		laketest.Equal(t, got.Header.Get("Content-Type"), "application/json")
		return response{t, got.StatusCode, got.Header, string(must(io.ReadAll(got.Body)))}
	}
	r.Put("a.csv", "1\n")
	r.Put("é.csv", "2\n")
	queued := call("POST", "PENSTOCK.PUBLIC.P/insertFiles", "", `{"files": [{"path": "a.csv", "size": null}, {"path": "\u00e9.csv", "size": 2}]}`)
	laketest.Equal(t, queued.want(200).body, `{"responseCode":"SUCCESS","requestId":"`+id+`","unmatchedPatternFiles":[]}`)

	early := call("GET", "PENSTOCK.PUBLIC.P/insertReport", "", "")
	laketest.Equal(t, early.get("files"), "[]")
	r.drain()
	report := call("GET", "PENSTOCK.PUBLIC.P/insertReport", "&recentSeconds=60&beginMark="+early.get("nextBeginMark"), "")
	laketest.Equal(t, report.files("path", "status", "rowsInserted"), "a.csv:LOADED:1 é.csv:LOADED:1")
	laketest.Equal(t, call("GET", "PENSTOCK.PUBLIC.P/insertReport", "&beginMark="+report.get("nextBeginMark"), "").get("files"), "[]")

	scan := call("GET", "PENSTOCK.PUBLIC.P/loadHistoryScan", "&startTimeInclusive=2025-03-01T11%3A00%3A00.123456Z&endTimeExclusive=2025-03-01T13%3A00%3A00%2B00%3A00", "")
	laketest.Equal(t, scan.files("path"), "a.csv é.csv")

	failure := call("POST", "PENSTOCK.PUBLIC.NO/insertFiles", "", `{"files": []}`).want(404)
	laketest.Equal(t, failure.get("success")+failure.get("data"), "falsenull")
	laketest.Equal(t, failure.get("code") != "" && failure.get("message") != "", true)
}

func names(from, to int) (all []string) {
	for i := from; i < to; i++ {
		all = append(all, fmt.Sprintf("%05d.csv", i))
	}
	return all
}

func TestRefusedListsQueueNothing(t *testing.T) {
	r := newRig(t)
	post := func(body string, headers ...string) response {
		return r.do("POST", files+"insertFiles", body, headers...)
	}
	for _, path := range []string{"", "../x", "a/../../x", "/etc/passwd", "file:///etc/passwd", "a\x00", "folder/", strings.Repeat("é", 513)} {
		r.insert("", "good.csv", path).want(400)
	}
	for _, body := range []string{"", "{}", "null", `{"files":[]}`, `{"files":[{"path":"a"},{}]}`, `{"files":[{"path":"a"},null,{"path":"b"}]}`, "{\"files\":[{\"path\":\"\xff\"}]}"} {
		post(body).want(400)
	}
	for _, body := range []string{"{", "[]", `{"files":["a"]}`, `{"files":[{"path":1}]}`, `{"files":[{"path":"a"}]} x`} {
		post(body).want(500, "UNPARSABLE_BODY")
	}
	post("\n\r\n", "Content-Type", "text/plain").want(400)
	post("a.csv", "Content-Type", "text/csv").want(415)
	post("a.csv", "Content-Type", "").want(415)
	post(strings.Repeat("a\n", 5001), "Content-Type", "text/plain").want(429)
	post(strings.Repeat(" ", 16<<20+1)).want(413)
	r.insert("", names(0, 5001)...).want(429, "TOO_MANY_FILES")
	r.insert("?showSkippedFiles=perhaps", "a.csv").want(400)
	for _, name := range []string{"no", "no.public.p", "a.b.c.d", "%22", "p%00", url.PathEscape("p'; DROP TABLE t; --"), "..%2Fp"} {
		r.do("POST", "/v1/data/pipes/"+name+"/insertFiles", `{"files":[{"path":"a"}]}`).want(404)
	}
	r.do("POST", "/v1/data/pipes/s/insertFiles", `{"files":[{"path":"a"}]}`).want(400)
	r.do("POST", "/v1/data/pipes/x/../p/insertFiles", `{"files":[{"path":"a"}]}`).want(404, "NOT_FOUND")
	laketest.Equal(t, r.do("GET", files+"insertFiles", "").want(405).header.Get("Allow"), "POST")
	laketest.Equal(t, r.pending(), 0)

	r.insert("", append(names(0, 4999), strings.Repeat("é", 512))...).want(200)
	laketest.Equal(t, r.pending(), 5000)
}

func TestPathsAreRelativeToThePipe(t *testing.T) {
	for _, prefix := range []string{"day1/", "day1"} {
		r := newRig(t)
		laketest.Check(t, r.pipe("p").Alter(t.Context(), laketest.FromIn(pipe.Copy{Prefix: prefix, Pattern: `.*\.csv`})))
		r.Put("a.csv", "9\n")
		r.Put("day1/a.csv", "1\n")
		r.Put("day1/x/b c.csv", "2\n")
		got := r.do("POST", files+"insertFiles", "a.csv\r\n\nnotes.txt\nx/b c.csv", "Content-Type", "text/plain; charset=utf-8")
		laketest.Equal(t, got.body, `{"responseCode":"SUCCESS","unmatchedPatternFiles":["notes.txt"]}`)
		r.insert("", "../a.csv").want(400)
		r.insert("", "/a.csv").want(map[string]int{"day1/": 400, "day1": 200}[prefix])
		r.drain()
		laketest.Equal(t, r.rows(), "1 2")
		laketest.Equal(t, r.do("GET", files+"insertReport", "").files("path", "stageLocation"), "a.csv:test://day1/ x/b c.csv:test://day1/")
	}
}

func TestSkippedFiles(t *testing.T) {
	r := newRig(t)
	r.load("loaded", "1\n")
	r.load("failed", "x\n")
	r.insert("", "missing").want(200)
	r.drain()
	r.wait(13 * laketest.Day)
	laketest.Equal(t, r.insert("?showSkippedFiles=true", "new", "loaded", "failed", "missing").get("skippedFiles"), `["loaded","failed"]`)
	laketest.Equal(t, r.insert("?showSkippedFiles=false", "loaded").get("skippedFiles"), "")
	r.drain()
	laketest.Equal(t, r.rows(), "1")

	r.wait(2 * laketest.Day)
	laketest.Check(t, r.pipe("p").Pause(t.Context()))
	laketest.Equal(t, r.insert("?showSkippedFiles=true", "queued").get("skippedFiles"), "[]")
	laketest.Equal(t, r.insert("?showSkippedFiles=true", "loaded", "queued").get("skippedFiles"), `["queued"]`)
}

func TestAPipeThatKnowsFilesByContent(t *testing.T) {
	r := newRig(t)
	laketest.Check(t, r.pipe("p").Alter(t.Context(), laketest.FromIn(pipe.Copy{DedupByContent: true})))
	r.load("a", "1\n")
	r.load("twin", "1\n")
	r.Put("a", "2\n")
	laketest.Equal(t, r.insert("?showSkippedFiles=true", "a").get("skippedFiles"), "[]")
	r.drain()
	laketest.Equal(t, r.do("GET", files+"insertReport", "").files("path", "status", "rowsInserted"), "a:LOADED:1 twin:LOADED:0 a:LOADED:1")
	laketest.Equal(t, strings.Count(r.do("GET", files+"insertReport", "").body, `"systemError"`), 1)
}

func TestReportEntries(t *testing.T) {
	r := newRig(t)
	r.Put("a.csv", "1\n2\n")
	r.insert("", "a.csv").want(200)
	r.Advance(1500 * time.Millisecond)
	r.drain()
	report := r.do("GET", files+"insertReport", "")
	laketest.Equal(t, report.body, `{"pipe":"PENSTOCK.PUBLIC.p","completeResult":true,"nextBeginMark":"`+report.get("nextBeginMark")+`","files":[`+
		`{"path":"a.csv","stageLocation":"test://","fileSize":4,"timeReceived":"2025-03-01T12:00:00.000Z","lastInsertTime":"2025-03-01T12:00:01.500Z",`+
		`"rowsInserted":2,"rowsParsed":2,"errorsSeen":0,"errorLimit":1,"complete":true,"status":"LOADED"}]}`)

	r.load("a.csv", "1\n2\n")
	r.load("a.csv", "other bytes\n")
	r.load("bad.csv", "3\nx\n")
	r.insert("", "missing.csv").want(200)
	r.drain()
	laketest.Check(t, r.pipe("p").Alter(t.Context(), laketest.FromIn(pipe.Copy{OnError: pipe.Continue})))
	r.load("part.csv", "3\nx\n")
	report = r.do("GET", files+"insertReport?beginMark="+report.get("nextBeginMark"), "")
	laketest.Equal(t, report.files("path", "status", "rowsInserted", "firstErrorLineNum", "firstErrorCharacterPos", "firstErrorColumnName"),
		"bad.csv:LOAD_FAILED:0:2:1:id missing.csv:LOAD_FAILED:0::: part.csv:PARTIALLY_LOADED:1:2:1:id")
	laketest.Equal(t, strings.Count(report.body, `"firstError"`), 3)
	laketest.Equal(t, strings.Count(report.body, `"systemError"`), 1)
}

func TestReportWindow(t *testing.T) {
	r := newRig(t)
	want := func(query, paths, complete string) string {
		t.Helper()
		got := r.do("GET", files+"insertReport?"+query, "")
		laketest.Equal(t, got.files("path")+"|"+got.get("completeResult"), paths+"|"+complete)
		return "beginMark=" + got.get("nextBeginMark")
	}
	start := want("", "", "true")
	r.load("a", "1\n")
	afterA := want(start, "a", "true")
	r.Advance(6 * time.Minute)
	r.load("b", "2\n")
	want(start, "a b", "true")
	want(start+"&recentSeconds=60", "b", "true")
	r.Advance(5 * time.Minute)
	want("", "b", "true")
	want("recentSeconds=9999", "b", "true")
	want(start, "b", "false")
	afterB := want(afterA, "b", "true")
	r.wait(15 * laketest.Day)
	r.drain()
	want(afterA, "", "false")
	want(afterB, "", "true")

	laketest.Check(t, r.pipe("p").Drop(t.Context()))
	withPipes(t, r.Lake)
	r.load("c", "3\n")
	want(want(afterB, "c", "false"), "", "true")
	for _, query := range []string{"beginMark=x", "beginMark=1_-1", "recentSeconds=-1", "recentSeconds=soon"} {
		r.do("GET", files+"insertReport?"+query, "").want(400)
	}
}

func TestAFileThatWaitsIsInProgress(t *testing.T) {
	r := newRig(t)
	report := func() string { return r.do("GET", files+"insertReport", "").files("path", "status", "complete") }
	r.load("old", "1\n")
	r.Put("new", "2\n")
	r.insert("", "old", "new").want(200)
	laketest.Equal(t, report(), "old:LOADED:true")
	r.Advance(10 * time.Second)
	laketest.Equal(t, report(), "old:LOADED:true new:LOAD_IN_PROGRESS:false")
	laketest.Check(t, r.pipe("p").Pause(t.Context()))
	laketest.Equal(t, report(), "old:LOADED:true")
	laketest.Check(t, r.pipe("p").Resume(t.Context()))
	r.drain()
	laketest.Equal(t, report(), "old:LOADED:true new:LOADED:true")
}

func TestHistoryScan(t *testing.T) {
	r := newRig(t)
	scan := func(query string) response { return r.do("GET", files+"loadHistoryScan?"+query, "") }
	for _, path := range []string{"a", "b", "c"} {
		r.load(path, "1\n")
		r.wait(time.Hour)
	}
	laketest.Equal(t, scan("startTimeInclusive=2025-03-02").body, `{"pipe":"PENSTOCK.PUBLIC.p","completeResult":"true","startTimeInclusive":"2025-03-02T00:00:00.000Z",`+
		`"endTimeExclusive":"2025-03-01T15:00:00.000Z","rangeStartTime":null,"rangeEndTime":null,"files":[]}`)
	for _, start := range []string{"2025-03-01T13:00:00Z", "2025-03-01T14:00:00.000+01:00", "2025-03-01T05:00:00-0800", "2025-03-01T13:00"} {
		got := scan("startTimeInclusive=" + start)
		laketest.Equal(t, got.files("path")+got.get("rangeStartTime")+got.get("rangeEndTime"), "b c2025-03-01T13:00:00.000Z2025-03-01T14:00:00.000Z")
	}
	laketest.Equal(t, scan("startTimeInclusive=2025-01-01&endTimeExclusive=2025-03-01T14:00:00Z").files("path"), "a b")
	for _, query := range []string{"", "startTimeInclusive=today", "startTimeInclusive=2025-01-01&endTimeExclusive=x", "startTimeInclusive=2025-01-02&endTimeExclusive=2025-01-01"} {
		scan(query).want(400)
	}
	r.wait(14*laketest.Day - 90*time.Minute)
	laketest.Equal(t, scan("startTimeInclusive=2025-01-01").files("path"), "c")
}

func TestTenThousandEntries(t *testing.T) {
	r := newRig(t)
	mark := r.do("GET", files+"insertReport", "").get("nextBeginMark")
	for _, batch := range [][]string{names(0, 5000), names(5000, 9999), names(9999, 10_002)} {
		for _, path := range batch {
			r.Put(path, "1\n")
		}
		r.insert("", batch...).want(200)
		r.Advance(time.Second)
		r.drain()
	}
	want := func(got response, paths []string, complete string) {
		t.Helper()
		laketest.Equal(t, got.files("path"), strings.Join(paths, " "))
		laketest.Equal(t, got.get("completeResult"), complete)
	}
	want(r.do("GET", files+"insertReport?beginMark="+mark, ""), names(2, 10_002), "false")

	// A load that read the clock before the last, and committed after it, falls on a page too.
	r.Advance(-500 * time.Millisecond)
	r.load("overtaken", "1\n")
	page := r.do("GET", files+"loadHistoryScan?startTimeInclusive=2025-01-01", "")
	want(page, append(names(0, 9999), "overtaken"), "false")
	want(r.do("GET", files+"loadHistoryScan?startTimeInclusive="+page.get("rangeEndTime"), ""), append([]string{"overtaken"}, names(9999, 10_002)...), "true")
}
