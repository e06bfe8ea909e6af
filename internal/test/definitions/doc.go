// Package definitions has no code. Its tests show that a change of definitions is
// whole or absent, for its caller, for readers and for pipes, whatever fails, and that
// no process's settings act on another's data.
package definitions
