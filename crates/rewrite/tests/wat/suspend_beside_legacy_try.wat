;; Pass: suspend
;; The local is live only by way of a `delegate` and a `catch`.
(module
  (import "host" "" (func $wait))
  (tag $failed)
  (func $fail throw $failed)
  (func $legacy (export "legacy") (result i32) (local $kept i32)
    (local.set $kept (i32.const 7))
    call $wait
    try $outer (result i32)
      try call $fail delegate $outer
      (local.tee $kept (i32.const 0))
    catch $failed
      try rethrow 1 catch_all end
      local.get $kept
    end))
;; Becomes:
;; (func $fail (;1;) (type 0)
;;   throw $failed
;; )
;; (func $legacy (;2;) (type 1) (result i32)
;;   (local $kept i32) (local i32 i32)
;;   block (result i32) ;; label = @1
;;     i32.const 7
;;     local.set $kept
;;     call $wait
;;     i32.const 0
;;     global.get 0
;;     br_if 0 (;@1;)
;;     drop
;;     try (result i32) ;; label = @2
;;       try ;; label = @3
;;         call $fail
;;       delegate 0 (;@2;)
;;       i32.const 0
;;       local.tee $kept
;;     catch $failed
;;       try ;; label = @3
;;         rethrow 1 (;@2;)
;;       catch_all
;;       end
;;       local.get $kept
;;     end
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
;; (func $"legacy (resumed)" (;5;) (type 1) (result i32)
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
;;   try (result i32) ;; label = @1
;;     try ;; label = @2
;;       call $fail
;;     delegate 0 (;@1;)
;;     i32.const 0
;;     local.tee 0
;;   catch $failed
;;     try ;; label = @2
;;       rethrow 1 (;@1;)
;;     catch_all
;;     end
;;     local.get 0
;;   end
;; )
