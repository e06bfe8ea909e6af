// Package outside is a module of the tests that need an outside library which
// the product does not: an emulator, another program's writer or client, or a
// test framework. Users inherit every requirement of the main module's go.mod,
// and none of this one's.
package outside
