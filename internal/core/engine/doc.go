// Package engine runs ops on a backend. It owns all that is the same on every
// device: memory and its pool, ownership, sticky and late errors, aliasing, the
// kernel cache, and the tracing, fusion and replay of programs.
//
// Memory has three layers. A block is a backend buffer. A storage is what views
// alias; storages share blocks, copy-on-write. A lease is one owner's reference
// to a storage, which that owner's views borrow.
//
// A public op runs in a [Frame], and describes its work as one or more [Call]
// values. [Scope.Submit] binds each to storages, which makes it a step, and
// then executes the step or adds it to a trace.
//
// A [Program] makes a trace of its function, optimises it into a recording, and
// replays that at each run. docs/architecture.md explains each stage.
//
// One mutex for each device guards the bookkeeping, and is never held across a
// call into the backend.
package engine
