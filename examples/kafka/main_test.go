package main

import (
	"context"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/penstock/penstock/internal/test/laketest"
)

func TestDemonstration(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	laketest.Check(t, run(t.Context(), "", "shop.orders", "", &out))
	for _, want := range []string{
		"shop.orders/0 through offset 2: 2 loaded, 1 rejected\n",
		`{"id":1,"item":"valve"} {"topic":"shop.orders","partition":0,"offset":0,`,
		`{"id":3,"item":"turbine"} {"topic":"shop.orders","partition":0,"offset":2,`,
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%s is not in\n%s", want, &out)
		}
	}
	laketest.Says(t, run(t.Context(), "", "orders", t.TempDir(), &out), "-dir needs -brokers")
}

// interrupter stops the program at its first line.
type interrupter struct {
	strings.Builder
	stop context.CancelFunc
}

func (i *interrupter) Write(line []byte) (int, error) {
	i.stop()
	return i.Builder.Write(line)
}

func TestASecondRunResumes(t *testing.T) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
	laketest.Check(t, err)
	defer cluster.Close()
	dir := t.TempDir()
	for _, last := range []string{"2", "5"} {
		laketest.Check(t, produce(t.Context(), cluster.ListenAddrs(), "orders"))
		ctx, stop := context.WithCancel(t.Context())
		out := &interrupter{stop: stop}
		laketest.Check(t, run(ctx, cluster.ListenAddrs()[0], "orders", dir, out))
		laketest.Equal(t, out.String(), "orders/0 through offset "+last+": 2 loaded, 1 rejected\n")
	}
}
