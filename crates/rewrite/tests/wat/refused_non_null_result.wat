;; Pass: add
(module
  (import "host" "" (func $unwinds))
  (global $flag (mut i32) (i32.const 0))
  (func $makes (result (ref i31)) call $unwinds (ref.i31 (i32.const 1))))
;; Becomes:
;; error: an unwind cannot leave `makes`, which must return a reference that is not null
