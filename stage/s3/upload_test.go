package s3_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/penstock/penstock/internal/test/cloudtest/moto"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

func TestWritesHaveTheirEncryptionAndACL(t *testing.T) {
	s := moto.NewStorage(t)
	m := newMock(t, forwardTo(t, s.Access.Endpoint))
	for want, access := range map[string]stage.Access{
		"aws:kms|alias/lake|bucket-owner-full-control": {Encryption: "AWS_SSE_KMS", KMSKey: "alias/lake", ACL: "bucket-owner-full-control"},
		"AES256||": {Encryption: "AWS_SSE_S3"},
	} {
		access.Endpoint, access.Credentials = m.URL, dummy
		for _, size := range []int{1, twoParts} {
			laketest.Check(t, laketest.Err(write(t, open(t, s3.Opener{}, s.URL, access), stage.Overwrite, size)))
			had := m.take()
			get := had[0].Header.Get
			laketest.Equal(t, get("X-Amz-Server-Side-Encryption")+"|"+get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id")+"|"+get("X-Amz-Acl"), want)
			for _, r := range had {
				laketest.Equal(t, r.Header.Get("X-Amz-Checksum-Crc32")+r.Header.Get("X-Amz-Trailer"), "")
			}
		}
	}
}

func TestAWriterDoesNotLoseToItself(t *testing.T) {
	for _, size := range []int{1, twoParts} {
		s := moto.NewStorage(t)
		forward := forwardTo(t, s.Access.Endpoint)
		m := newMock(t, func(w http.ResponseWriter, r request) {
			switch first := strings.Contains(r.Header.Get("Amz-Sdk-Request"), "attempt=1"); {
			case r.Header.Get("If-None-Match") == "":
				forward(w, r)
			case first: // it takes effect, and its answer is lost
				forward(httptest.NewRecorder(), r)
				w.WriteHeader(http.StatusBadGateway)
			default:
				refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
			}
		})
		backend := open(t, s3.Opener{}, s.URL, m.access())
		written, err := write(t, backend, stage.IfAbsent, size)
		laketest.Check(t, err)
		current, err := backend.Stat(t.Context(), "a")
		laketest.Check(t, err)
		laketest.Equal(t, written, current)
		laketest.Is(t, laketest.Err(write(t, backend, stage.IfAbsent, 1)), stage.ErrExists)
	}
}

func TestAWriterThatCannotLookDoesNotGuess(t *testing.T) {
	for status, want := range map[int]error{http.StatusBadGateway: stage.ErrTransient, http.StatusForbidden: stage.ErrExists} {
		var written atomic.Bool
		m := newMock(t, func(w http.ResponseWriter, r request) {
			switch {
			case r.Method == http.MethodPut:
				written.Store(true)
				refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
			case written.Load():
				w.WriteHeader(status)
			default:
				w.WriteHeader(http.StatusNotFound)
			}
		})
		laketest.Is(t, laketest.Err(write(t, m.bucket(t), stage.IfAbsent, 1)), want)
	}
}

func TestAServiceThatIgnoresIfNoneMatchKeepsItsFile(t *testing.T) {
	s := moto.NewStorage(t)
	forward := forwardTo(t, s.Access.Endpoint)
	m := newMock(t, func(w http.ResponseWriter, r request) {
		r.Header.Del("If-None-Match")
		forward(w, r)
	})
	backend := open(t, s3.Opener{}, s.URL, m.access())
	laketest.Check(t, laketest.Err(write(t, backend, stage.IfAbsent, 2)))
	for _, size := range []int{1, twoParts} {
		laketest.Is(t, laketest.Err(write(t, backend, stage.IfAbsent, size)), stage.ErrExists)
	}
	file, err := backend.Stat(t.Context(), "a")
	laketest.Check(t, err)
	laketest.Equal(t, file.Size, 2)
}

func TestAFailedCommitSaysThatItsPartsRemain(t *testing.T) {
	m := newMock(t, func(w http.ResponseWriter, r request) {
		switch {
		case r.Method == http.MethodDelete:
			refuse(w, http.StatusForbidden, "AccessDenied")
		case r.URL.Query().Has("uploads"):
			fmt.Fprint(w, `<Result><UploadId>1</UploadId></Result>`)
		case r.Method == http.MethodPost:
			refuse(w, http.StatusBadRequest, "InvalidPart")
		}
	})
	_, err := write(t, m.bucket(t), stage.Overwrite, twoParts)
	laketest.Says(t, err, "InvalidPart")
	laketest.Says(t, err, "its parts were not discarded")
}

func TestPartsForAWSHaveChecksums(t *testing.T) {
	m := newMock(t, func(w http.ResponseWriter, r request) {
		w.Header().Set("X-Amz-Checksum-Crc32", "sum"+r.URL.Query().Get("partNumber"))
		if r.Method == http.MethodPost {
			fmt.Fprint(w, `<Result><UploadId>1</UploadId><ETag>"v1-2"</ETag></Result>`)
		}
	})
	backend := open(t, s3.Opener{Config: &aws.Config{HTTPClient: m}}, "s3://bucket/", stage.Access{Credentials: dummy})
	file, err := write(t, backend, stage.Overwrite, twoParts)
	laketest.Check(t, err)
	laketest.Equal(t, file.Version, "v1-2")
	had := m.take()[1:] // after the question of the region
	laketest.Equal(t, had[0].Header.Get("X-Amz-Checksum-Algorithm"), "CRC32")
	laketest.Equal(t, had[1].Header.Get("X-Amz-Trailer"), "x-amz-checksum-crc32")
	laketest.Equal(t, strings.Contains(had[3].body, "<ChecksumCRC32>sum2</ChecksumCRC32>"), true)
}
