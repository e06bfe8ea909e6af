package main

import "testing"

func TestAppendsAreTimedBesideParquetGo(t *testing.T) {
	c := prepared(t, "-data", t.TempDir(), "-scale", "0.001", "-runs", "1", "structs", "arrow")
	for _, w := range c.workloads {
		r, err := measure(t.Context(), c, w)
		if err != nil || summarize(r.ours).OutputBytes == 0 || summarize(r.peers["parquet-go"]).OutputBytes == 0 {
			t.Errorf("%s: got %+v, %v", w.name, r, err)
		}
	}
}
