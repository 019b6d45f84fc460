;; Pass: suspend
;; A reference waits in a table. More are saved at once than that first has room for.
(module
  (import "host" "externref" (func $make (result externref)))
  (import "host" "-" (func $show (param externref)))
  (func $nest (param $depth i32) (local $held externref)
    (local.set $held (call $make))
    (br_if 0 (i32.eqz (local.get $depth)))
    (call $nest (i32.sub (local.get $depth) (i32.const 1)))
    (call $show (local.get $held)))
  (func (export "start") (call $nest (i32.const 40))))
;; Becomes:
;; (func $nest (;2;) (type 2) (param $depth i32)
;;   (local $held externref) (local externref i32 i32)
;;   block (result i32) ;; label = @1
;;     call $make
;;     local.set 2
;;     i32.const 0
;;     global.get 0
;;     br_if 0 (;@1;)
;;     drop
;;     local.get 2
;;     local.set $held
;;     local.get $depth
;;     i32.eqz
;;     br_if 1
;;     local.get $depth
;;     i32.const 1
;;     i32.sub
;;     call $nest
;;     i32.const 1
;;     global.get 0
;;     br_if 0 (;@1;)
;;     drop
;;     local.get $held
;;     call $show
;;     return
;;   end
;;   i32.const 20
;;   i32.const 0
;;   call $save_frame
;;   local.set 3
;;   local.get 3
;;   local.get $depth
;;   i32.store offset=4
;;   local.get 3
;;   local.get $held
;;   call $wasmlower.keep_reference
;;   i32.store offset=8
;; )
;; (func (;3;) (type 3)
;;   i32.const 40
;;   call $nest
;; )
;; (func $wasmlower.keep_reference (;6;) (type 5) (param externref) (result i32)
;;   i32.const 0
;;   local.get 0
;;   ref.is_null
;;   br_if 0
;;   drop
;;   global.get 4
;;   i32.const 1
;;   i32.add
;;   global.set 4
;;   global.get 4
;;   table.size 0
;;   i32.const 1
;;   i32.shr_u
;;   i32.ge_u
;;   if ;; label = @1
;;     ref.null extern
;;     table.size 0
;;     table.grow 0
;;     i32.const 0
;;     i32.lt_s
;;     if ;; label = @2
;;       unreachable
;;     end
;;   end
;;   loop ;; label = @1
;;     global.get 5
;;     table.size 0
;;     i32.const 1
;;     i32.sub
;;     i32.rem_u
;;     i32.const 1
;;     i32.add
;;     global.set 5
;;     global.get 5
;;     table.get 0
;;     ref.is_null
;;     i32.eqz
;;     br_if 0 (;@1;)
;;   end
;;   global.get 5
;;   local.get 0
;;   table.set 0
;;   global.get 5
;; )
;; (func $wasmlower.take_reference (;7;) (type 6) (param i32) (result externref)
;;   local.get 0
;;   table.get 0
;;   ref.is_null
;;   local.get 0
;;   i32.const 0
;;   i32.ne
;;   i32.and
;;   if ;; label = @1
;;     unreachable
;;   end
;;   local.get 0
;;   table.get 0
;;   local.get 0
;;   ref.null extern
;;   table.set 0
;;   global.get 4
;;   local.get 0
;;   i32.const 0
;;   i32.ne
;;   i32.sub
;;   global.set 4
;; )
;; (func $"nest (resumed)" (;8;) (type 2) (param i32)
;;   (local externref externref i32 i32)
;;   block (result i32) ;; label = @1
;;     block (result i32) ;; label = @2
;;       block (result i32) ;; label = @3
;;         global.get 0
;;         i32.load offset=4
;;         local.set 0
;;         global.get 0
;;         i32.load offset=8
;;         call $wasmlower.take_reference
;;         local.set 1
;;         global.get 0
;;         i32.load
;;         i32.const 0
;;         global.set 0
;;         local.set 4
;;         global.get 2
;;         global.get 3
;;         local.set 2
;;         local.get 4
;;         br_table 0 (;@3;) 1 (;@2;)
;;       end
;;       drop
;;       local.get 2
;;       local.set 1
;;       local.get 0
;;       i32.eqz
;;       br_if 2
;;       local.get 0
;;       i32.const 1
;;       i32.sub
;;       call $nest
;;       i32.const 1
;;     end
;;     global.get 0
;;     br_if 0 (;@1;)
;;     drop
;;     local.get 1
;;     call $show
;;     return
;;   end
;;   i32.const 20
;;   i32.const 0
;;   call $save_frame
;;   local.set 3
;;   local.get 3
;;   local.get 0
;;   i32.store offset=4
;;   local.get 3
;;   local.get 1
;;   call $wasmlower.keep_reference
;;   i32.store offset=8
;; )
