package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
)

// healthTimeout is how long the catalog gets to answer a health check.
const healthTimeout = 5 * time.Second

// newMetrics returns what a DB reports to, and the handler that Prometheus scrapes.
func newMetrics(logger *slog.Logger) (*metric.MeterProvider, http.Handler, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reader, err := exporter.New(exporter.WithRegisterer(registry), exporter.WithoutScopeInfo(), exporter.WithoutTargetInfo())
	if err != nil {
		return nil, nil, err
	}
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn)})
	// The lake's tables and pipes bound the series. The SDK's own limit would merge those past 2,000.
	return metric.NewMeterProvider(metric.WithReader(reader), metric.WithCardinalityLimit(0)), handler, nil
}

// withMonitoring uses no ServeMux, which would redirect the unclean paths that the API refuses.
func (s *service) withMonitoring(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/healthz":
			s.checkHealth(w, r)
		case "/metrics":
			s.metrics.ServeHTTP(w, r)
		default:
			api.ServeHTTP(w, r)
		}
	})
}

// checkHealth asks only whether the catalog answers. A stalled pipe is for an
// alert, since restarting the process would not fix it.
func (s *service) checkHealth(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), healthTimeout)
	defer cancel()
	w.Header().Set("Cache-Control", "no-store")
	if _, err := s.db.Stages(ctx); err != nil {
		s.logger.Warn("the health check failed", "error", err) // the caller has not logged in, so is not told why
		http.Error(w, "the catalog does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
