// Package process has tests alone. In them, processes share a lake, copy it while
// it is open, and are killed at chosen steps.
package process
