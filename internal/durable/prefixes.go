package durable

// MemoryVersionPrefix starts each version of a file in a stage.Memory. A version
// passes through whatever wraps a backend, as the backend's type does not.
const MemoryVersionPrefix = "memory-"
