;; Pass: suspend
;; Values wait on the operand stack, below a site and below an `if` that holds one.
(module
  (import "host" "i32" (func $wait (param i32) (result i32)))
  (func $sum (export "sum") (param $c i32) (result i32)
    i32.const 100
    (i32.eqz (local.get $c))
    if (result i32)
      i32.const 2
    else
      (i32.mul (local.get $c) (call $wait (i32.const 1)))
    end
    i32.add))
;; Becomes:
;; (func $sum (;1;) (type 0) (param $c i32) (result i32)
;;   (local i32 i32 i32 i32 i32)
;;   block (result i32) ;; label = @1
;;     block (result i32) ;; label = @2
;;       block ;; label = @3
;;         i32.const 100
;;         local.get $c
;;         local.set 2
;;         local.set 1
;;         local.get 2
;;         br_if 0 (;@3;)
;;         i32.const 2
;;         br 1 (;@2;)
;;       end
;;       i32.const 1
;;       call $wait
;;       i32.const 0
;;       global.get 0
;;       br_if 1 (;@1;)
;;       drop
;;       local.set 2
;;       local.get $c
;;       local.get 2
;;       i32.mul
;;     end
;;     local.set 3
;;     local.get 1
;;     local.get 3
;;     i32.add
;;     return
;;   end
;;   i32.const 20
;;   i32.const 0
;;   call $save_frame
;;   local.set 4
;;   local.get 4
;;   local.get $c
;;   i32.store offset=4
;;   local.get 4
;;   local.get 1
;;   i32.store offset=8
;;   i32.const 0
;; )
;; (func $"sum (resumed)" (;4;) (type 0) (param i32) (result i32)
;;   (local i32 i32 i32 i32 i32)
;;   block (result i32) ;; label = @1
;;     block (result i32) ;; label = @2
;;       block ;; label = @3
;;         global.get 0
;;         i32.load offset=4
;;         local.set 0
;;         global.get 0
;;         i32.load offset=8
;;         local.set 1
;;         global.get 0
;;         i32.load
;;         i32.const 0
;;         global.set 0
;;         local.set 5
;;         global.get 2
;;         br 1 (;@2;)
;;       end
;;       unreachable
;;     end
;;     local.set 2
;;     local.get 0
;;     local.get 2
;;     i32.mul
;;   end
;;   local.set 3
;;   local.get 1
;;   local.get 3
;;   i32.add
;; )
