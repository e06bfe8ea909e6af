package rest_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/klauspost/compress/zstd"

	"github.com/penstock/penstock/internal/test/laketest"
)

func compress(encoding, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&out)
	if encoding == "zstd" {
		w = must(zstd.NewWriter(&out))
	}
	must(io.WriteString(w, text))
	must(0, w.Close())
	return out.String()
}

// padded is a row, with blanks up to a size.
func padded(id, size int) string {
	return row(id) + strings.Repeat(strings.Repeat(" ", 1023)+"\n", size/1024+1)[:size-len(row(id))]
}

func TestCompressedBodies(t *testing.T) {
	r := newRig(t)
	token := r.open("c").next()
	send := func(encoding, body string) response {
		return r.do("POST", rowsPath(defaultPipe, "c")+"?continuationToken="+token, body, "Content-Encoding", encoding)
	}
	for _, encoding := range []string{"gzip", "zstd"} {
		whole := compress(encoding, strings.Repeat(row(9), 1000))
		for _, broken := range []string{whole[:len(whole)-3], whole + "junk after it", row(9)} {
			send(encoding, broken).want(400, "INVALID_REQUEST")
		}
		bomb := compress(encoding, padded(9, 32<<20+1))
		send(encoding, bomb).want(413)
		r.do("POST", tableRows, bomb, "Content-Encoding", encoding).want(413)
		token = send(encoding, compress(encoding, row(1))+compress(encoding, row(2))).next()
	}
	// An empty frame that asks for a window of 1 GiB.
	send("zstd", "\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00").want(413)
	send("br", row(9)).want(400)
	laketest.Equal(t, r.rows(), "1 2 1 2")

	send("zstd", compress("zstd", padded(3, 32<<20))).want(200)
	laketest.Equal(t, r.rows(), "1 2 1 2 3")
}

func TestTheLimitAsSent(t *testing.T) {
	r := newRig(t)
	token := r.open("c").next()
	for _, path := range []string{tableRows, rowsPath(defaultPipe, "c") + "?continuationToken=" + token} {
		r.do("POST", path, padded(9, 4<<20+1)).want(413)
		r.send(r.request("POST", path, io.MultiReader(strings.NewReader(padded(9, 4<<20+1))))).want(413)
		r.send(r.request("POST", path, io.MultiReader(strings.NewReader(row(9)), iotest.ErrReader(io.ErrUnexpectedEOF)))).want(400)
		r.send(r.request("POST", path, iotest.ErrReader(os.ErrDeadlineExceeded))).want(408)
		r.do("POST", path, padded(1, 4<<20)).want(200)
	}
	r.do("PUT", channelPath(defaultPipe, "c"), strings.Repeat(" ", 1<<20+1)).want(413)
	laketest.Equal(t, r.rows(), "1 1")
}

func TestARefusalReachesAClientThatIsStillSending(t *testing.T) {
	r := newRig(t)
	server := httptest.NewServer(r.handler)
	defer server.Close()
	const size = 24 << 20
	for _, sent := range []int{0, size} {
		conn := must(net.Dial("tcp", server.Listener.Addr().String()))
		_, err := fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", tableRows, r.scoped, size, make([]byte, sent))
		laketest.Check(t, err)
		got := must(http.ReadResponse(bufio.NewReader(conn), nil))
		response{t, got.StatusCode, got.Header, string(must(io.ReadAll(got.Body)))}.want(413, "REQUEST_TOO_LARGE")
		laketest.Check(t, conn.Close())
	}
}

// slowUpload is a request whose body the test sends piece by piece.
type slowUpload struct {
	*io.PipeWriter
	reply chan response
}

// startUpload takes -1 for the length of a chunked body.
func (r *rig) startUpload(path string, length int64) slowUpload {
	body, sender := io.Pipe()
	request := r.request("POST", path, body)
	request.ContentLength = length
	u := slowUpload{sender, make(chan response, 1)}
	go func() {
		u.reply <- r.send(request)
		body.CloseWithError(io.ErrClosedPipe)
	}()
	return u
}

func (u slowUpload) breakOff() {
	u.CloseWithError(io.ErrUnexpectedEOF)
	(<-u.reply).want(400)
}

func TestSlowUploadsHoldUpNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var slow []slowUpload
		for range 40 {
			slow = append(slow, r.startUpload(tableRows, -1), r.startUpload(tableRows, 4<<20), r.startUpload(files+"insertFiles", -1))
		}
		for _, u := range slow {
			must(io.WriteString(u, "{"))
		}
		r.do("POST", tableRows, padded(1, 4<<20)).want(200)
		r.insert("", "a.csv").want(200)
		for _, u := range slow {
			u.breakOff()
		}
		laketest.Equal(t, r.rows(), "1")
	})
}

func TestBodiesHeldAtOnceAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var slow []slowUpload
		sent := make([]byte, 4<<20-1)
		for range 16 {
			u := r.startUpload(tableRows, -1)
			must(u.Write(sent))
			slow = append(slow, u)
		}
		laketest.Equal(t, r.do("POST", tableRows, row(9)).want(429).header.Get("Retry-After"), "1")
		for _, u := range slow {
			u.breakOff()
		}
		r.do("POST", tableRows, row(1)).want(200)
		laketest.Equal(t, r.rows(), "1")
	})
}

func TestPartlyReadBodiesAllFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const uploads = 40 // whose first parts alone would fill the room
		r := newRig(t)
		body := []byte(padded(1, 3<<20))
		resume := make(chan struct{})
		var clients sync.WaitGroup
		for range uploads {
			u := r.startUpload(tableRows, -1)
			clients.Go(func() {
				_, first := u.Write(body[:2<<20-1])
				<-resume
				_, second := u.Write(body[2<<20-1:])
				u.CloseWithError(errors.Join(first, second))
				(<-u.reply).want(200)
			})
		}
		synctest.Wait()
		r.do("POST", tableRows, row(1)).want(200) // it passes those that wait
		close(resume)
		clients.Wait()
		laketest.Equal(t, strings.Count(r.rows(), "1"), uploads+1)
	})
}
