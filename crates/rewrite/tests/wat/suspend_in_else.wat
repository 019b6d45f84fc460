;; Pass: suspend
;; The copy leaves out all before its first landing, though the end of the first arm seems to lead there.
(module
  (import "host" "" (func $wait))
  (func $choose (export "choose") (result i32) (local i32)
    (if (local.get 0) (then (nop)) (else (call $wait)))
    i32.const 3))
;; Becomes:
;; (func $choose (;1;) (type 1) (result i32)
;;   (local i32 i32)
;;   block (result i32) ;; label = @1
;;     block ;; label = @2
;;       block ;; label = @3
;;         local.get 0
;;         i32.eqz
;;         br_if 0 (;@3;)
;;         br 1 (;@2;)
;;       end
;;       call $wait
;;       i32.const 0
;;       global.get 0
;;       br_if 1 (;@1;)
;;       drop
;;     end
;;     i32.const 3
;;     return
;;   end
;;   i32.const 12
;;   i32.const 0
;;   call $save_frame
;;   drop
;;   i32.const 0
;; )
;; (func $"choose (resumed)" (;4;) (type 1) (result i32)
;;   (local i32 i32)
;;   block ;; label = @1
;;     block (result i32) ;; label = @2
;;       block ;; label = @3
;;         global.get 0
;;         i32.load
;;         i32.const 0
;;         global.set 0
;;         local.set 1
;;         global.get 2
;;         br 1 (;@2;)
;;       end
;;       unreachable
;;     end
;;     drop
;;   end
;;   i32.const 3
;; )
