package catalog

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestPatienceStartsAtTheFirstFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, tries := &Catalog{dialect: &postgres{}}, 0
		check(t, c.retry(t.Context(), func() error {
			if tries++; tries > 1 {
				return nil
			}
			time.Sleep(time.Hour) // frozen, until long after the server hung up
			return io.EOF
		}))

		began := time.Now()
		err := c.retry(t.Context(), func() error {
			time.Sleep(time.Millisecond)
			return io.EOF
		})
		if waited := time.Since(began); !errors.Is(err, io.EOF) || waited < maxOutage || waited > maxOutage+2*time.Second {
			t.Errorf("a server that stays away gave %v after %v", err, waited)
		}
	})
}
