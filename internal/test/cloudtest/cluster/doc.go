// Package cluster has the tests and benchmarks of several processes on one PostgreSQL catalog.
package cluster
