;; Pass: suspend
;; The local is live only by way of the handler.
(module
  (import "host" "" (func $wait))
  (tag $failed)
  (func $fail throw $failed)
  (func $with_table (export "with_table") (result i32) (local $kept i32)
    (local.set $kept (i32.const 7))
    call $wait
    block $handler
      try_table (catch_all $handler) call $fail end
      (local.set $kept (i32.const 0))
    end
    local.get $kept))
;; Becomes:
;; (func $fail (;1;) (type 0)
;;   throw $failed
;; )
;; (func $with_table (;2;) (type 1) (result i32)
;;   (local $kept i32) (local i32 i32)
;;   block (result i32) ;; label = @1
;;     i32.const 7
;;     local.set $kept
;;     call $wait
;;     i32.const 0
;;     global.get 0
;;     br_if 0 (;@1;)
;;     drop
;;     block ;; label = @2
;;       try_table (catch_all 0 (;@2;)) ;; label = @3
;;         call $fail
;;       end
;;       i32.const 0
;;       local.set $kept
;;     end
;;     local.get $kept
;;     return
;;   end
;;   i32.const 16
;;   i32.const 0
;;   call $save_frame
;;   local.set 1
;;   local.get 1
;;   local.get $kept
;;   i32.store offset=4
;;   i32.const 0
;; )
;; (func $"with_table (resumed)" (;5;) (type 1) (result i32)
;;   (local i32 i32 i32)
;;   block (result i32) ;; label = @1
;;     global.get 0
;;     i32.load offset=4
;;     local.set 0
;;     global.get 0
;;     i32.load
;;     i32.const 0
;;     global.set 0
;;     local.set 2
;;     global.get 2
;;     br 0 (;@1;)
;;   end
;;   drop
;;   block ;; label = @1
;;     try_table (catch_all 0 (;@1;)) ;; label = @2
;;       call $fail
;;     end
;;     i32.const 0
;;     local.set 0
;;   end
;;   local.get 0
;; )
