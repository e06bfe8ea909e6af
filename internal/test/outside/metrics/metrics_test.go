// Package metrics_test reads a lake's metrics with the OpenTelemetry SDK.
package metrics_test

import (
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/pipe"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

// metered returns a lake with the table "t", and a function that reads its metrics.
func metered(t *testing.T, dir string) (l *laketest.Lake, collect func() []metricdata.Metrics) {
	reader := metric.NewManualReader()
	options := penstock.Options{MeterProvider: metric.NewMeterProvider(metric.WithReader(reader))}
	return laketest.Open(t, dir, options).Define("id INT"), func() []metricdata.Metrics {
		var collected metricdata.ResourceMetrics
		laketest.Check(t, reader.Collect(t.Context(), &collected))
		return collected.ScopeMetrics[0].Metrics
	}
}

func TestMetricsOfChannels(t *testing.T) {
	ctx := t.Context()
	l, collect := metered(t, "")
	c, err := l.OpenChannel(ctx, l.T, "a", channel.Options{MaxLag: time.Hour})
	laketest.Check(t, err)
	laketest.Check(t, c.Append(ctx, "2", channel.NDJSON([]byte("{\"id\":1}\n{\"id\":2}\nx\n"))))
	l.Advance(2 * time.Second)
	laketest.Check(t, laketest.Err(c.Flush(ctx)))
	laketest.Check(t, c.Append(ctx, "3", channel.Structs(struct{ ID int }{3})))
	l.Advance(time.Minute)

	got := map[string]float64{}
	for _, m := range collect() {
		name := strings.TrimPrefix(m.Name, "penstock.")
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			got[name] = float64(data.DataPoints[0].Value)
		case metricdata.Gauge[int64]:
			got[name] = float64(data.DataPoints[0].Value)
		case metricdata.Gauge[float64]:
			got[name] = data.DataPoints[0].Value
		case metricdata.Histogram[float64]:
			if got[name] = data.DataPoints[0].Sum; name == "commit.duration" {
				got[name] = float64(data.DataPoints[0].Count)
			}
		}
	}
	laketest.Equal(t, fmt.Sprint(got), "map[bytes:20 channel.buffer.age:60 channel.buffer.size:9 channel.latency:2 commit.duration:1 memory.used:419 memory.waiting:0 rejects:1 rows:2]")
}

func TestMetricsOfPipes(t *testing.T) {
	ctx := t.Context()
	l, collect := metered(t, t.TempDir())
	loader, err := l.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{OnError: pipe.Continue}))
	laketest.Check(t, err)
	l.Put("a", "1\nx\n2\n")
	laketest.Check(t, laketest.Err(loader.InsertFiles(ctx, "a")))
	laketest.Check(t, laketest.Err(loader.InsertFiles(ctx, "absent")))
	laketest.Check(t, loader.Drain(ctx))
	laketest.Equal(t, l.Rows(), "1 2")
	laketest.Check(t, laketest.Err(loader.InsertFiles(ctx, "b", "c")))
	l.Advance(time.Minute)

	got := map[string]float64{}
	for _, m := range collect() {
		name := strings.TrimPrefix(m.Name, "penstock.")
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			for _, p := range data.DataPoints {
				of, _ := p.Attributes.Value("pipe")
				status, _ := p.Attributes.Value("status")
				got[path.Join(name, of.AsString(), status.AsString())] = float64(p.Value)
			}
		case metricdata.Gauge[int64]:
			got[name] = float64(data.DataPoints[0].Value)
		case metricdata.Gauge[float64]:
			got[name] = data.DataPoints[0].Value
		case metricdata.Histogram[float64]:
			got[name] = min(float64(data.DataPoints[0].Count), 1)
		}
	}
	laketest.Equal(t, fmt.Sprint(got),
		"map[bytes/p:6 commit.duration:1 files/p/MISSING:1 files/p/PARTIALLY_LOADED:1 memory.used:0 memory.waiting:0 pipe.queue.age:60 pipe.queue.depth:2 rejects/p:1 rows/p:2]")
}
