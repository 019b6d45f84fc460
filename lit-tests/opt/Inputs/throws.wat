(module
  (import "env" "wait" (func $wait))
  (tag $failed (param i32))
  (func $main (export "main")
    (block $caught (result exnref)
      (try_table (catch_all_ref $caught) (throw $failed (i32.const 1)))
      unreachable)
    call $wait
    throw_ref))
