package s3_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

// transcodingBucket has the one object a.csv, and serves it as Cloudflare R2 does.
// If the object was stored with gzip, it is expanded for a request that does not
// accept that. If not, it is compressed for a request that does. Such a reply has
// no length, and ignores the range.
type transcodingBucket struct {
	storedWithGzip bool
	weakensETag    bool
	// alwaysTranscodes is a proxy that does not pass Accept-Encoding on.
	alwaysTranscodes bool
}

const transcodedRows = 1000

func (b transcodingBucket) start(t *testing.T) *mock {
	plain := bytes.Repeat([]byte("1\n"), transcodedRows)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	laketest.Check(t, laketest.Err(w.Write(plain)))
	laketest.Check(t, w.Close())
	stored, transcoded := plain, packed.Bytes()
	if b.storedWithGzip {
		stored, transcoded = transcoded, stored
	}
	now := time.Now().UTC()
	return newMock(t, func(w http.ResponseWriter, r request) {
		w.Header().Set("ETag", `"v1"`)
		acceptsGzip := strings.Contains(r.Header.Get("Accept-Encoding"), "gzip")
		switch {
		case r.URL.Query().Has("list-type"):
			fmt.Fprintf(w, `<ListBucketResult><Name>b</Name><Contents><Key>a.csv</Key><ETag>"v1"</ETag><Size>%d</Size>
				<LastModified>%s</LastModified></Contents></ListBucketResult>`, len(stored), now.Format(time.RFC3339))
		case r.Method == http.MethodDelete:
			w.WriteHeader(http.StatusNoContent)
		case acceptsGzip == b.storedWithGzip && !b.alwaysTranscodes:
			http.ServeContent(w, r.Request, "", now, bytes.NewReader(stored))
		default:
			if b.weakensETag {
				w.Header().Set("ETag", `W/"v1"`)
			}
			w.Header().Set("Last-Modified", now.Format(http.TimeFormat))
			w.(http.Flusher).Flush()
			fmt.Fprintf(w, "%s", transcoded)
		}
	})
}

func TestATranscodedObjectLoadsWholeOrIsKept(t *testing.T) {
	load := pipe.Copy{Into: "t", From: "s", Purge: true}
	ways := map[string]func(*testing.T, *penstock.DB) error{
		"listed": func(t *testing.T, db *penstock.DB) error { return laketest.Err(db.Copy(t.Context(), load)) },
		"named": func(t *testing.T, db *penstock.DB) error {
			named := load
			named.Files = []string{"a.csv"}
			return laketest.Err(db.Copy(t.Context(), named))
		},
		"pipe": func(t *testing.T, db *penstock.DB) error {
			p, err := db.CreatePipe(t.Context(), "p", pipe.Copy{Into: "t", From: "s"})
			laketest.Check(t, err)
			laketest.Check(t, laketest.Err(p.InsertFiles(t.Context(), "a.csv")))
			return p.Drain(t.Context())
		},
	}
	for _, bucket := range []transcodingBucket{
		{}, {storedWithGzip: true}, {storedWithGzip: true, weakensETag: true}, {storedWithGzip: true, alwaysTranscodes: true},
	} {
		for way, run := range ways {
			t.Run(fmt.Sprintf("%s/%+v", way, bucket), func(t *testing.T) {
				m := bucket.start(t)
				db := laketest.Open(t, t.TempDir(), penstock.Options{Backends: []stage.Opener{s3.Opener{}}}).DB
				exec(t, db, `CREATE TABLE t (n INT)`)
				laketest.Check(t, laketest.Err(db.CreateStage(t.Context(), "s", "s3compat://b/", m.access())))
				err := run(t, db)
				rows := exec(t, db, `SELECT COUNT(*) FROM t`)
				if !bucket.alwaysTranscodes {
					laketest.Check(t, err)
					laketest.Equal(t, rows, fmt.Sprint(transcodedRows))
					return
				}
				laketest.Says(t, err, "other bytes than the stored ones")
				laketest.Equal(t, rows, "0")
				for _, r := range m.take() {
					laketest.Equal(t, r.Method == http.MethodDelete, false)
				}
			})
		}
	}
}

// Google's front end adds to Accept-Encoding before the signature is checked.
func TestAcceptEncodingIsNotSigned(t *testing.T) {
	m := newMock(t, func(w http.ResponseWriter, r request) {
		switch {
		case strings.Contains(r.Header.Get("Authorization"), "accept-encoding"):
			refuse(w, http.StatusForbidden, "SignatureDoesNotMatch")
		case strings.Contains(r.Header.Get("Amz-Sdk-Request"), "attempt=1"): // a retry is signed anew
			refuse(w, http.StatusInternalServerError, "InternalError")
		default:
			serveText(w, r)
		}
	})
	backend := m.bucket(t)
	laketest.Check(t, laketest.Err(write(t, backend, stage.Overwrite, 1)))
	laketest.Check(t, laketest.Err(readFrom(t, backend, textFile, 0)))
	laketest.Check(t, backend.Delete(t.Context(), "a", textFile.Version))
	for _, r := range m.take() {
		id, _ := r.signer()
		laketest.Equal(t, id+" "+r.Header.Get("Accept-Encoding"), dummy.KeyID+" identity")
	}
}
