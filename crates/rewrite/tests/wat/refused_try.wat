;; Pass: suspend
(module
  (import "host" "" (func $wait))
  (func $guarded try_table (catch_all 0) call $wait return end))
;; Becomes:
;; error: a switch cannot pass through `guarded`, which may suspend inside a `try` of Wasm's exception handling
