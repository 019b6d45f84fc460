;; Pass: fold
;; Only the check after the import stays, and with the others go the blocks that they needed.
(module
  (import "host" "" (func $unwinds))
  (global $flag (mut i32) (i32.const 0))
  (func $quiet)
  (func $plain (export "plain") (param $c i32)
    block $unwound
      call $quiet
      (br_if $unwound (global.get $flag))
      local.get $c
      if
        call $quiet
        (br_if $unwound (global.get $flag))
      end
      return
    end
    call $unwinds
    (br_if 0 (global.get $flag))
    block $done
      call $quiet
      (br_if $done (i32.eqz (global.get $flag)))
      unreachable
    end)
  (func (export "event") call $unwinds)
  ;; The branch must stay, to discard the operand.
  (func $with_operand
    block $done
      i32.const 1
      (br_if $done (i32.eqz (global.get $flag)))
      drop
    end)
  ;; The second round may start with the flag set.
  (func $in_loop
    loop $again
      (br_if 1 (global.get $flag))
      call $unwinds
      br $again
    end))
;; Becomes:
;; (func $quiet (;1;) (type 0))
;; (func $plain (;2;) (type 1) (param $c i32)
;;   call $quiet
;;   local.get $c
;;   if ;; label = @1
;;     call $quiet
;;   end
;;   return
;; )
;; (func (;3;) (type 0)
;;   call $unwinds
;; )
;; (func $with_operand (;4;) (type 0)
;;   block ;; label = @1
;;     i32.const 1
;;     br 0 (;@1;)
;;   end
;; )
;; (func $in_loop (;5;) (type 0)
;;   loop ;; label = @1
;;     global.get $flag
;;     br_if 1
;;     call $unwinds
;;     br 0 (;@1;)
;;   end
;; )
