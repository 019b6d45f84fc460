;; Pass: suspend
;; A call by an equal type of another index reaches the function, and one through an open table an export.
(module
  (type $one (func (result i32)))
  (type $same (func (result i32)))
  (import "host" "i64" (func $wait (result i64)))
  (table $closed 1 funcref)
  (table $open (export "open") 1 funcref)
  (elem (table $closed) (i32.const 0) funcref (ref.func $listed))
  (func $listed (type $one) (i32.wrap_i64 (call $wait)))
  (func $exported (export "exported") (result i64) return_call $wait)
  (func $by_other_type (export "by_other_type") (result i32)
    (i32.eqz (call_indirect $closed (type $same) (i32.const 0))))
  (func $by_open_table (result i32) (i64.eqz (call_indirect $open (result i64) (i32.const 0))))
  (func $by_closed_table (result i32) (i64.eqz (call_indirect $closed (result i64) (i32.const 0)))))
;; Becomes:
;; (func $listed (;1;) (type $one) (result i32)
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
;; (func $exported (;2;) (type 2) (result i64)
;;   return_call $wait
;; )
;; (func $by_other_type (;3;) (type $one) (result i32)
;;   (local i32)
;;   block (result i32) ;; label = @1
;;     i32.const 0
;;     call_indirect (type $same)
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
;; (func $by_open_table (;4;) (type $one) (result i32)
;;   (local i64 i32)
;;   block (result i32) ;; label = @1
;;     i32.const 0
;;     call_indirect $open (type 2)
;;     local.set 0
;;     i32.const 0
;;     global.get 0
;;     br_if 0 (;@1;)
;;     drop
;;     local.get 0
;;     i64.eqz
;;     return
;;   end
;;   i32.const 12
;;   i32.const 2
;;   call $save_frame
;;   drop
;;   i32.const 0
;; )
;; (func $by_closed_table (;5;) (type $one) (result i32)
;;   i32.const 0
;;   call_indirect (type 2)
;;   i64.eqz
;; )
;; (func $"listed (resumed)" (;8;) (type $one) (result i32)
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
;; (func $wasmlower.restore (;9;) (type $one) (result i32)
;;   global.get 0
;;   i32.load
;;   i32.const 0
;;   global.set 0
;; )
;; (func $"by_other_type (resumed)" (;10;) (type $one) (result i32)
;;   (local i32)
;;   block (result i32) ;; label = @1
;;     call $wasmlower.restore
;;     local.set 0
;;     global.get 2
;;     br 0 (;@1;)
;;   end
;;   i32.eqz
;; )
;; (func $"by_open_table (resumed)" (;11;) (type $one) (result i32)
;;   (local i64 i32)
;;   block (result i32) ;; label = @1
;;     call $wasmlower.restore
;;     local.set 1
;;     global.get 2
;;     global.get 3
;;     local.set 0
;;     br 0 (;@1;)
;;   end
;;   drop
;;   local.get 0
;;   i64.eqz
;; )
