// Package crash has tests alone. They take one script through a lake's life, and
// break each step at each call that it makes: by a power loss, a kill, a failing
// disk, a failing storage or catalog, or cancellation.
package crash
