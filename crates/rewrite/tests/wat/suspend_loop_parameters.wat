;; Pass: suspend in memory64
;; A loop takes a parameter, and a resume must get into it.
(module
  (import "host" "i32" (func $wait (param i32) (result i32)))
  (func $count (export "count") (result i64) (local $left i32)
    (local.set $left (i32.const 3))
    i64.const 5
    loop $again (param i64) (result i64)
      (i64.extend_i32_u (call $wait (local.get $left)))
      i64.add
      (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1))))
    end))
;; Becomes:
;; (func $count (;1;) (type 1) (result i64)
;;   (local $left i32) (local i64 i32 i64 i32)
;;   block (result i32) ;; label = @1
;;     block (result i64) ;; label = @2
;;       i32.const 3
;;       local.set $left
;;       i64.const 5
;;       local.set 1
;;       loop ;; label = @3
;;         block (result i64) ;; label = @4
;;           local.get $left
;;           call $wait
;;           i32.const 1
;;           global.get 0
;;           i64.const 0
;;           i64.ne
;;           br_if 3 (;@1;)
;;           drop
;;           local.set 2
;;           local.get 1
;;           local.get 2
;;           i64.extend_i32_u
;;           i64.add
;;           local.get $left
;;           i32.const 1
;;           i32.sub
;;           local.tee $left
;;           br_if 0 (;@4;)
;;           br 2 (;@2;)
;;         end
;;         local.set 1
;;         br 0 (;@3;)
;;       end
;;       unreachable
;;     end
;;     return
;;   end
;;   i32.const 24
;;   i32.const 0
;;   call $save_frame
;;   local.set 3
;;   local.get 3
;;   local.get $left
;;   i32.store offset=4
;;   local.get 3
;;   local.get 1
;;   i64.store offset=8 align=4
;;   i64.const 0
;; )
;; (func $"count (resumed)" (;4;) (type 1) (result i64)
;;   (local i32 i64 i32 i64 i32)
;;   block (result i32) ;; label = @1
;;     block (result i64) ;; label = @2
;;       block ;; label = @3
;;         global.get 0
;;         i32.load offset=4
;;         local.set 0
;;         global.get 0
;;         i64.load offset=8 align=4
;;         local.set 1
;;         global.get 0
;;         i32.load
;;         i64.const 0
;;         global.set 0
;;         local.set 4
;;         br 0 (;@3;)
;;       end
;;       loop ;; label = @3
;;         block (result i64) ;; label = @4
;;           block (result i32) ;; label = @5
;;             local.get 4
;;             if ;; label = @6
;;               global.get 2
;;               i32.const 0
;;               local.set 4
;;               br 1 (;@5;)
;;             end
;;             local.get 0
;;             call $wait
;;           end
;;           i32.const 1
;;           global.get 0
;;           i64.const 0
;;           i64.ne
;;           br_if 3 (;@1;)
;;           drop
;;           local.set 2
;;           local.get 1
;;           local.get 2
;;           i64.extend_i32_u
;;           i64.add
;;           local.get 0
;;           i32.const 1
;;           i32.sub
;;           local.tee 0
;;           br_if 0 (;@4;)
;;           br 2 (;@2;)
;;         end
;;         local.set 1
;;         br 0 (;@3;)
;;       end
;;       unreachable
;;     end
;;     return
;;   end
;;   i32.const 24
;;   i32.const 0
;;   call $save_frame
;;   local.set 3
;;   local.get 3
;;   local.get 0
;;   i32.store offset=4
;;   local.get 3
;;   local.get 1
;;   i64.store offset=8 align=4
;;   i64.const 0
;; )
