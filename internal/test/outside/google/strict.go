package google

import (
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/fsouza/fake-gcs-server/fakestorage"
)

// strictStorage enforces what the service does and the fake does not: the token,
// and ifGenerationMatch on a deletion.
type strictStorage struct {
	fake    *fakestorage.Server
	writing sync.Mutex // so that no write comes between a check and its deletion
}

func (s *strictStorage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+token {
		http.Error(w, "Invalid Credentials", http.StatusUnauthorized)
		return
	}
	if r.Method != http.MethodGet {
		s.writing.Lock()
		defer s.writing.Unlock()
	}
	if want := r.URL.Query().Get("ifGenerationMatch"); want != "" && r.Method == http.MethodDelete {
		bucket, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/storage/v1/b/"), "/o/")
		if object, err := s.fake.GetObject(bucket, name); err == nil && strconv.FormatInt(object.Generation, 10) != want {
			http.Error(w, "Precondition Failed", http.StatusPreconditionFailed)
			return
		}
	}
	s.fake.HTTPHandler().ServeHTTP(w, r)
}
