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
;; error: no engine would load the result: in `sum (resumed)`: type mismatch: expected i32 but nothing on stack (at offset 0x135)
