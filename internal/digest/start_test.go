package digest_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/penstock/penstock/internal/digest"
	"github.com/penstock/penstock/stage"
)

func TestTheStartOfAFileHasTheDigestOfThoseBytesAlone(t *testing.T) {
	content := make([]byte, 2*digest.BlockSize+10)
	if _, err := rand.NewChaCha8([32]byte{}).Read(content); err != nil {
		t.Fatal(err)
	}
	s := stage.New("s", "", stage.Memory(nil))
	file, err := s.Put(t.Context(), "file", bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	for _, size := range []int64{1, digest.BlockSize - 1, digest.BlockSize, digest.BlockSize + 1, 2*digest.BlockSize + 9} {
		want, err := digest.NewReader(bytes.NewReader(content[:size]), size).Sum()
		if err != nil {
			t.Fatal(err)
		}
		if _, got, err := digest.WithStart(t.Context(), s.Backend(), file, size); err != nil || got != want {
			t.Errorf("the first %d bytes have the digest %s and the error %v, want %s", size, got, err, want)
		}
	}
}
