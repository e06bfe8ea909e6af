package azure_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"

	"github.com/penstock/penstock/internal/test/cloudtest/azurite"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/azure"
)

// twoBlocks is a size that is uploaded in blocks.
const twoBlocks = 8<<20 + 1

func classOf(err error) error {
	for _, class := range []error{stage.ErrNotFound, stage.ErrExists, stage.ErrChanged, stage.ErrDenied, stage.ErrTransient} {
		if errors.Is(err, class) {
			return class
		}
	}
	return nil
}

func TestRepliesAreClassified(t *testing.T) {
	for _, c := range []struct {
		status int
		code   string
		want   error
	}{
		{409, "BlobAlreadyExists", stage.ErrExists}, {412, "ConditionNotMet", stage.ErrExists},
		{409, "BlobArchived", nil}, {409, "InvalidBlobType", nil}, {409, "ContainerBeingDeleted", nil}, {412, "LeaseIdMissing", nil},
		{409, "PendingCopyOperation", stage.ErrTransient}, {400, "InvalidBlockList", stage.ErrTransient}, {500, "InternalError", stage.ErrTransient},
		{409, "BlobImmutableDueToPolicy", stage.ErrDenied}, {400, "InvalidAuthenticationInfo", stage.ErrDenied},
		{404, "ContainerNotFound", nil}, {307, "Elsewhere", nil},
	} {
		t.Run(c.code, func(t *testing.T) {
			backend := mocked(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodHead && errors.Is(c.want, stage.ErrExists) { // another writer's blob
					return
				}
				refusal(c.status, c.code)(w, r)
			})
			_, err := put(t, backend, "a", stage.IfAbsent, nil)
			wantNoSecret(t, err)
			laketest.Equal(t, classOf(err), c.want)
		})
	}
}

func TestAPrivateContainerIsDeniedNotMissing(t *testing.T) {
	for code, status := range map[string]int{"ResourceNotFound": 404, "PublicAccessNotPermitted": 409, "NoAuthenticationInformation": 401} {
		_, err := open(t, azure.Opener{}, mockURL, stage.Access{Endpoint: serve(t, refusal(status, code))}).Stat(t.Context(), "a")
		laketest.Is(t, err, stage.ErrDenied)
		laketest.Says(t, err, "had no credentials")
	}
}

func TestAMissingContainerOrQueueIsNoMissingFile(t *testing.T) {
	c := azurite.New(t)
	backend := open(t, c.Opener, "azure://acct.blob.core.windows.net/none", c.Access)
	queue := openQueue(t, azure.Opener{}, c.Address+"-none", withSAS("", c.Access.Credentials.Token))
	for _, err := range []error{listErr(t, backend), laketest.Err(backend.Stat(t.Context(), "a")), laketest.Err(queue.Receive(t.Context(), false))} {
		laketest.Says(t, err, "NotFound")
		laketest.Equal(t, classOf(err), nil)
	}
}

func TestThreeAttempts(t *testing.T) {
	for name, fail := range map[string]http.HandlerFunc{
		"Failing": refusal(500, "InternalError"), "NoReply": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			var attempts atomic.Int64
			err := listErr(t, mocked(t, func(w http.ResponseWriter, r *http.Request) {
				if len(r.URL.Query()["sig"]) == 1 {
					attempts.Add(1)
				}
				fail(w, r)
			}))
			laketest.Is(t, err, stage.ErrTransient)
			wantNoSecret(t, err)
			laketest.Equal(t, attempts.Load(), 3)
		})
	}
}

func TestAFolderIsNoFile(t *testing.T) {
	a := azurite.NewAccount(t)
	ctx, backend := t.Context(), open(t, a.Opener, a.URL, a.Access)
	laketest.Check(t, laketest.Err(a.Container.NewBlockBlobClient("in/day").UploadBuffer(ctx, nil,
		&blockblob.UploadBufferOptions{Metadata: map[string]*string{"hdi_isfolder": new("true")}})))
	laketest.Check(t, laketest.Err(put(t, backend, "day/empty", stage.Overwrite, nil)))
	laketest.Is(t, laketest.Err(backend.Stat(ctx, "day")), stage.ErrNotFound)
	laketest.Equal(t, listed(t, backend), "day/empty")
}

func listed(t *testing.T, backend stage.Backend) string {
	t.Helper()
	page, _, err := backend.List(t.Context(), "", "")
	laketest.Check(t, err)
	var paths []string
	for _, file := range page {
		paths = append(paths, file.Path)
	}
	return strings.Join(paths, " ")
}

func TestAListingHasOnlyFilesInByteOrder(t *testing.T) {
	backend := mocked(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("include") != "copy,metadata" {
			t.Errorf("the listing includes %q", r.URL.Query().Get("include"))
		}
		fmt.Fprint(w, "<EnumerationResults><Blobs>")
		for _, b := range [][2]string{
			{"a", "<ResourceType>directory</ResourceType>"}, {"a/x", ""}, {"a.csv", "<CopyStatus>success</CopyStatus>"},
			{"b", "<CopyStatus>pending</CopyStatus>"}, {"c", "<CopyStatus>aborted</CopyStatus>"},
		} {
			fmt.Fprintf(w, "<Blob><Name>%s</Name><Properties><Etag>0x1</Etag><Content-Length>0</Content-Length>%s</Properties></Blob>", b[0], b[1])
		}
		fmt.Fprint(w, "</Blobs></EnumerationResults>")
	})
	laketest.Equal(t, listed(t, backend), "a.csv a/x")
}

// blobOf is a container with the one blob "a". Its properties have the names that a
// listing gives them, and are also sent as the headers of a request for the blob.
func blobOf(t *testing.T, properties map[string]string) stage.Backend {
	headers := map[string]string{"BlobType": "x-ms-blob-type", "Sealed": "x-ms-blob-sealed", "ResourceType": "x-ms-resource-type"}
	return mocked(t, func(w http.ResponseWriter, r *http.Request) {
		var listed strings.Builder
		for name, value := range properties {
			fmt.Fprintf(&listed, "<%s>%s</%[1]s>", name, value)
			if r.Method == http.MethodHead {
				w.Header().Set(cmp.Or(headers[name], name), value)
			}
		}
		if r.Method == http.MethodGet {
			fmt.Fprintf(w, "<EnumerationResults><Blobs><Blob><Name>a</Name><Properties>%s</Properties></Blob></Blobs></EnumerationResults>", &listed)
		}
	})
}

func TestBlobsThatCanGrowAreInPlace(t *testing.T) {
	for _, c := range []struct {
		properties map[string]string
		want       bool
	}{
		{map[string]string{"BlobType": "BlockBlob"}, false},
		{map[string]string{"BlobType": "BlockBlob", "ResourceType": "file"}, true},
		{map[string]string{"BlobType": "AppendBlob"}, true},
		{map[string]string{"BlobType": "AppendBlob", "Sealed": "true"}, false},
		{map[string]string{"BlobType": "PageBlob"}, true},
	} {
		c.properties["Etag"], c.properties["Content-Length"] = "0x1", "0"
		backend := blobOf(t, c.properties)
		file, err := backend.Stat(t.Context(), "a")
		laketest.Check(t, err)
		page, _, err := backend.List(t.Context(), "", "")
		laketest.Check(t, err)
		if file.InPlace != c.want || page[0].InPlace != c.want {
			t.Errorf("%v: Stat gives %+v and List %+v, want InPlace %v", c.properties, file, page[0], c.want)
		}
	}
}

func TestAnAppendBlobIsInPlace(t *testing.T) {
	a := azurite.NewAccount(t)
	laketest.Check(t, laketest.Err(a.Container.NewAppendBlobClient("in/log").Create(t.Context(), nil)))
	backend := open(t, a.Opener, a.URL, a.Access)
	laketest.Check(t, laketest.Err(put(t, backend, "whole", stage.Overwrite, nil)))
	page, _, err := backend.List(t.Context(), "", "")
	laketest.Check(t, err)
	for _, listed := range page {
		file, err := backend.Stat(t.Context(), listed.Path)
		laketest.Check(t, err)
		laketest.Equal(t, file, listed)
		laketest.Equal(t, file.InPlace, file.Path == "log")
	}
	laketest.Equal(t, len(page), 2)
}

func TestABlobWithNoSizeOrVersionIsRefused(t *testing.T) {
	for says, properties := range map[string]map[string]string{"no size": {"Etag": "0x1"}, "no ETag": {"Content-Length": "1"}} {
		backend := blobOf(t, properties)
		laketest.Says(t, laketest.Err(backend.Stat(t.Context(), "a")), says)
		laketest.Says(t, listErr(t, backend), says)
	}
}

func TestAWriterThatCannotLookDoesNotGuess(t *testing.T) {
	backend := mocked(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			refusal(http.StatusConflict, "BlobAlreadyExists")(w, r)
		}
	})
	laketest.Equal(t, classOf(laketest.Err(put(t, backend, "a", stage.IfAbsent, nil))), stage.ErrTransient)
}

func TestRepliesOfAnotherKindOfServer(t *testing.T) {
	backend := mocked(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>hello</html>") })
	laketest.Says(t, listErr(t, backend), "no list of blobs")
	laketest.Says(t, readErr(t, backend, stage.File{Path: "a", Size: 18, Version: "0x1"}), "ignored the range")
}

func TestAPendingCopyIsTransient(t *testing.T) {
	backend := mocked(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-Match") == `"before"` {
			refusal(412, "ConditionNotMet")(w, r)
			return
		}
		w.Header().Set("x-ms-copy-status", "pending")
		fmt.Fprint(w, "\x00")
	})
	laketest.Is(t, laketest.Err(backend.Stat(t.Context(), "a")), stage.ErrTransient)
	for _, version := range []string{"before", "now"} {
		laketest.Is(t, readErr(t, backend, stage.File{Path: "a", Size: 1, Version: version}), stage.ErrTransient)
	}
}

func TestNamesThatAzureWouldRewrite(t *testing.T) {
	backend := mocked(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a request was made for %q", r.URL.Path) })
	for _, path := range []string{".", "./a", "a/./b", `a\..\..\b`} {
		for _, err := range []error{
			laketest.Err(backend.Stat(t.Context(), path)), readErr(t, backend, stage.File{Path: path, Size: 1}),
			laketest.Err(put(t, backend, path, stage.Overwrite, nil)), backend.Delete(t.Context(), path, ""),
		} {
			laketest.Is(t, err, stage.ErrInvalidPath)
		}
	}
}

// before puts a handler in front of the emulator, which it reaches through next.
func before(t *testing.T, endpoint string, handle func(w http.ResponseWriter, r *http.Request, next http.Handler)) string {
	target, err := url.Parse(endpoint)
	laketest.Check(t, err)
	next, transport := httputil.NewSingleHostReverseProxy(target), &http.Transport{}
	next.Transport = transport
	t.Cleanup(transport.CloseIdleConnections)
	return serve(t, func(w http.ResponseWriter, r *http.Request) { handle(w, r, next) })
}

func TestAWriterWhoseReplyIsLostStillWins(t *testing.T) {
	c := azurite.New(t)
	var lose atomic.Bool
	c.Access.Endpoint = before(t, c.Access.Endpoint, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("If-None-Match") != "" && lose.Swap(false) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusGatewayTimeout)
			return
		}
		next.ServeHTTP(w, r)
	})
	backend := open(t, c.Opener, c.URL, c.Access)
	for _, size := range []int{1, twoBlocks} {
		lose.Store(true)
		file, err := put(t, backend, fmt.Sprint(size), stage.IfAbsent, make([]byte, size))
		laketest.Check(t, err)
		laketest.Equal(t, lose.Load(), false)
		laketest.Check(t, readErr(t, backend, file))
	}
}

func TestWritersOfOneNameDoNotMixTheirBlocks(t *testing.T) {
	c := azurite.New(t)
	direct := open(t, c.Opener, c.URL, c.Access)
	rival, err := direct.Create(t.Context(), "a", stage.Overwrite)
	laketest.Check(t, err)
	c.Access.Endpoint = before(t, c.Access.Endpoint, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("comp") == "blocklist" {
			// The rival's third block cannot start until one of its first two is staged.
			if _, err := rival.Write(bytes.Repeat([]byte("r"), 3*twoBlocks)); err != nil {
				t.Error(err)
			}
		}
		next.ServeHTTP(w, r)
	})
	mine := bytes.Repeat([]byte("m"), twoBlocks)
	file, err := put(t, open(t, c.Opener, c.URL, c.Access), "a", stage.Overwrite, mine)
	laketest.Check(t, errors.Join(err, rival.Abort()))
	r, err := direct.Open(t.Context(), file)
	laketest.Check(t, err)
	got := make([]byte, twoBlocks+1)
	n, err := r.ReadAt(got, 0)
	laketest.Is(t, err, io.EOF)
	laketest.Equal(t, bytes.Equal(got[:n], mine), true)
}
