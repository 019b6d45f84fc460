;; Pass: add
;; The function returns from any depth, and puts the stack pointer back.
(module
  (import "host" "" (func $unwinds))
  (global $flag (mut i32) (i32.const 0))
  (global $stack_pointer (mut i32) (i32.const 1024))
  (func $quiet)
  (func $framed (export "framed") (result i32 f64)
    (global.set $stack_pointer (i32.sub (global.get $stack_pointer) (i32.const 16)))
    i32.const 1
    loop call $quiet call $unwinds end
    f64.const 2))
;; Becomes:
;; (func $quiet (;1;) (type 0))
;; (func $framed (;2;) (type 1) (result i32 f64)
;;   (local i32)
;;   global.get $stack_pointer
;;   local.set 0
;;   block ;; label = @1
;;     global.get $stack_pointer
;;     i32.const 16
;;     i32.sub
;;     global.set $stack_pointer
;;     i32.const 1
;;     loop ;; label = @2
;;       call $quiet
;;       call $unwinds
;;       global.get $flag
;;       br_if 1 (;@1;)
;;     end
;;     f64.const 0x1p+1 (;=2;)
;;     return
;;   end
;;   local.get 0
;;   global.set $stack_pointer
;;   i32.const 0
;;   f64.const 0x0p+0 (;=0;)
;; )
