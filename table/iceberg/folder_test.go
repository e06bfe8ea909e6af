package iceberg

import (
	"testing"
)

// The tests that publish need iceberg-go's catalogs, so they are in internal/test/outside/iceberg.

func TestLocationsAreSpelledForEngines(t *testing.T) {
	for ours, theirs := range map[string]string{
		"s3://b/lake/t": "s3://b/lake/t", "s3compat://b/t": "s3://b/t", "gcs://b/t": "gs://b/t",
		"azure://acct.blob.core.windows.net/box/lake/t": "abfss://box@acct.dfs.core.windows.net/lake/t",
	} {
		if got := forEngines(ours); got != theirs {
			t.Errorf("%s: got %s, want %s", ours, got, theirs)
		}
	}
}
