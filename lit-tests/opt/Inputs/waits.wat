(module
  (import "env" "wait" (func $wait))
  (memory (export "memory") 1)
  (func $unused)
  (func $inner call $wait call $wait)
  (func $outer (export "outer") call $inner call $inner))
