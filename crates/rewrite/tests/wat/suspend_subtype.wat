;; Pass: suspend
;; A `call_ref` reaches a function of a subtype.
(module
  (type $wide (sub (func (result i32))))
  (type $narrow (sub $wide (func (result i32))))
  (import "host" "i64" (func $wait (result i64)))
  (elem declare func $callee)
  (func $callee (type $narrow) (i32.wrap_i64 (call $wait)))
  (func $caller (export "caller") (result i32) (i32.eqz (call_ref $wide (ref.func $callee)))))
;; Becomes:
;; (func $callee (;1;) (type $narrow) (result i32)
;;   (local i64 i32)
;;   block (result i32) ;; label = @1
;;     call $wait
;;     local.set 0
;;     i32.const 0
;;     global.get 0
;;     br_if 0 (;@1;)
;;     drop
;;     local.get 0
;;     i32.wrap_i64
;;     return
;;   end
;;   i32.const 12
;;   i32.const 0
;;   call $save_frame
;;   drop
;;   i32.const 0
;; )
;; (func $caller (;2;) (type 3) (result i32)
;;   (local i32)
;;   block (result i32) ;; label = @1
;;     ref.func $callee
;;     call_ref $wide
;;     i32.const 0
;;     global.get 0
;;     br_if 0 (;@1;)
;;     drop
;;     i32.eqz
;;     return
;;   end
;;   i32.const 12
;;   i32.const 1
;;   call $save_frame
;;   drop
;;   i32.const 0
;; )
;; (func $"callee (resumed)" (;5;) (type $narrow) (result i32)
;;   (local i64 i32)
;;   block (result i32) ;; label = @1
;;     global.get 0
;;     i32.load
;;     i32.const 0
;;     global.set 0
;;     local.set 1
;;     global.get 2
;;     global.get 3
;;     local.set 0
;;     br 0 (;@1;)
;;   end
;;   drop
;;   local.get 0
;;   i32.wrap_i64
;; )
;; (func $wasmlower.restore (;6;) (type $wide) (result i32)
;;   global.get 0
;;   i32.load
;;   i32.const 0
;;   global.set 0
;; )
;; (func $"caller (resumed)" (;7;) (type 3) (result i32)
;;   (local i32)
;;   block (result i32) ;; label = @1
;;     call $wasmlower.restore
;;     local.set 0
;;     global.get 2
;;     br 0 (;@1;)
;;   end
;;   i32.eqz
;; )
