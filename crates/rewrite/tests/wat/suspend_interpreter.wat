;; Pass: suspend
;; An interpreter's loop clears `$operand`, which a resume brings in a global. It carries `$sum` as before.
(module
  (import "host" "i32" (func $wait (param i32) (result i32)))
  (func $run (export "run") (result i32) (local $sum i32) (local $operand i32)
    loop $next
      block $other
        block $call
          (br_table $call $other $call $other $call $other $call $other $call $other $call $other $call $other $call $other
            (i32.and (local.get $sum) (i32.const 15)))
        end
        (local.set $operand (i32.add (local.get $sum) (i32.const 2)))
        (drop (call $wait (local.get $sum)))
        (local.set $sum (local.get $operand))
      end
      (br_if $next (i32.lt_u (local.tee $sum (i32.add (local.get $sum) (i32.const 1))) (i32.const 20)))
    end
    local.get $sum))
;; Becomes:
;; (func $run (;1;) (type 1) (result i32)
;;   (local $sum i32) (local $operand i32) (local i32 i32)
;;   block (result i32) ;; label = @1
;;     loop ;; label = @2
;;       block ;; label = @3
;;         i32.const 0
;;         local.set $operand
;;         block ;; label = @4
;;           local.get $sum
;;           i32.const 15
;;           i32.and
;;           br_table 0 (;@4;) 1 (;@3;) 0 (;@4;) 1 (;@3;) 0 (;@4;) 1 (;@3;) 0 (;@4;) 1 (;@3;) 0 (;@4;) 1 (;@3;) 0 (;@4;) 1 (;@3;) 0 (;@4;) 1 (;@3;) 0 (;@4;) 1 (;@3;)
;;         end
;;         local.get $sum
;;         i32.const 2
;;         i32.add
;;         local.set $operand
;;         local.get $sum
;;         call $wait
;;         i32.const 1
;;         global.get 0
;;         br_if 2 (;@1;)
;;         drop
;;         drop
;;         local.get $operand
;;         local.set $sum
;;       end
;;       local.get $sum
;;       i32.const 1
;;       i32.add
;;       local.tee $sum
;;       i32.const 20
;;       i32.lt_u
;;       br_if 0 (;@2;)
;;     end
;;     local.get $sum
;;     return
;;   end
;;   i32.const 16
;;   i32.const 0
;;   call $save_frame
;;   local.set 2
;;   local.get 2
;;   local.get $operand
;;   i32.store offset=4
;;   i32.const 0
;; )
;; (func $"run (resumed)" (;4;) (type 1) (result i32)
;;   (local i32 i32 i32 i32)
;;   block (result i32) ;; label = @1
;;     block ;; label = @2
;;       global.get 0
;;       i32.load offset=4
;;       local.set 1
;;       global.get 0
;;       i32.load
;;       i32.const 0
;;       global.set 0
;;       local.get 1
;;       global.set 3
;;       local.set 3
;;       br 0 (;@2;)
;;     end
;;     loop ;; label = @2
;;       block ;; label = @3
;;         block (result i32) ;; label = @4
;;           local.get 3
;;           if ;; label = @5
;;             global.get 3
;;             local.set 1
;;             global.get 2
;;             i32.const 0
;;             local.set 3
;;             br 1 (;@4;)
;;           end
;;           i32.const 0
;;           local.set 1
;;           block ;; label = @5
;;             local.get 0
;;             i32.const 15
;;             i32.and
;;             br_table 0 (;@5;) 2 (;@3;) 0 (;@5;) 2 (;@3;) 0 (;@5;) 2 (;@3;) 0 (;@5;) 2 (;@3;) 0 (;@5;) 2 (;@3;) 0 (;@5;) 2 (;@3;) 0 (;@5;) 2 (;@3;) 0 (;@5;) 2 (;@3;)
;;           end
;;           local.get 0
;;           i32.const 2
;;           i32.add
;;           local.set 1
;;           local.get 0
;;           call $wait
;;           i32.const 1
;;           global.get 0
;;           br_if 3 (;@1;)
;;           drop
;;         end
;;         drop
;;         local.get 1
;;         local.set 0
;;       end
;;       local.get 0
;;       i32.const 1
;;       i32.add
;;       local.tee 0
;;       i32.const 20
;;       i32.lt_u
;;       br_if 0 (;@2;)
;;     end
;;     local.get 0
;;     return
;;   end
;;   i32.const 16
;;   i32.const 0
;;   call $save_frame
;;   local.set 2
;;   local.get 2
;;   local.get 1
;;   i32.store offset=4
;;   i32.const 0
;; )
