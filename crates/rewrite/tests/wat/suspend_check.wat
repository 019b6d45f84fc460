;; Pass: suspend with a flag
;; The test for a suspend goes on a detour from a check, and a call in tail position is no site.
(module
  (import "host" "" (func $wait))
  (global $flag (mut i32) (i32.const 0))
  (func $checked (result i32)
    block $unwound
      call $wait
      (br_if $unwound (global.get $flag))
      (return (i32.const 1))
    end
    i32.const 0)
  (func $tail (result i32) call $checked)
  (func $true_tail (result i32) return_call $checked))
;; Becomes:
;; (func $checked (;1;) (type 1) (result i32)
;;   (local i32)
;;   block (result i32) ;; label = @1
;;     block ;; label = @2
;;       block (result i32) ;; label = @3
;;         call $wait
;;         i32.const 0
;;         global.get $flag
;;         br_if 0 (;@3;)
;;         drop
;;         i32.const 1
;;         return
;;       end
;;       global.get 1
;;       br_if 1 (;@1;)
;;       drop
;;     end
;;     i32.const 0
;;     return
;;   end
;;   i32.const 12
;;   i32.const 0
;;   call $save_frame
;;   drop
;;   i32.const 0
;; )
;; (func $tail (;2;) (type 1) (result i32)
;;   call $checked
;; )
;; (func $true_tail (;3;) (type 1) (result i32)
;;   return_call $checked
;; )
;; (func $"checked (resumed)" (;6;) (type 1) (result i32)
;;   (local i32)
;;   block ;; label = @1
;;     block (result i32) ;; label = @2
;;       global.get 1
;;       i32.load
;;       i32.const 0
;;       global.set 1
;;       local.set 0
;;       global.get 3
;;       br 0 (;@2;)
;;     end
;;     drop
;;     global.get $flag
;;     br_if 0 (;@1;)
;;     i32.const 1
;;     return
;;   end
;;   i32.const 0
;; )
