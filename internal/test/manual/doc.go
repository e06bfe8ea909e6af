// Package manual has only tests, which hold the README and the docs to the
// code: their Go compiles, and their links lead somewhere.
package manual
