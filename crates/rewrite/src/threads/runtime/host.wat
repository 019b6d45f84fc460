;; The calls from the host, and those of its own functions. ../host.rs has the wrappers that use these.
;;
;; A call from the host runs on the current thread, with a `$run` of its own beneath it. Other threads go on
;; under that, and may call the host, which may call again. So a call can be done before those that lie
;; above it on the engine's stack, and must then wait to return.

;; The number of the call that is on top of the engine's stack, and the highest so far.
(global $innermost_call (export "innermost_call") (mut i32) (i32.const 0))
(global $last_call (mut i32) (i32.const 0))
;; Whether the current thread is in a function of the host's.
(global $is_in_host (export "is_in_host") (mut i32) (i32.const 0))

(func $begin_call (export "begin_call")
  (if (i32.or (global.get $has_failed)
              (i32.and (i32.ne (global.get $current) (global.get $main)) (i32.eqz (global.get $is_in_host))))
    (then (call $fail (global.get $has_trapped))))
  (global.set $is_in_host (i32.const 0))
  (global.set $last_call (i32.add (global.get $last_call) (i32.const 1)))
  (global.set $innermost_call (global.get $last_call))
  (call $forget_trapped_call))

;; A trap may have left frames, and may have come in the middle of a suspend.
(func $forget_trapped_call
  (local $block i32)
  (drop (call $has_suspended))
  (loop $each
    (if (local.tee $block (i32.load offset=FRAMES (global.get $current)))
      (then
        (i32.store offset=FRAMES (global.get $current) (i32.load offset=CALLER (local.get $block)))
        (call $release (local.get $block) (i32.load offset=FRAME_SIZE (local.get $block)))
        (br $each)))))

(func $await_return (export "await_return") (param $call i32)
  (loop $again
    (if (i32.ne (local.get $call) (global.get $innermost_call))
      (then
        (call $append (global.get $current) (i32.const RETURNING))
        (drop (call $suspend))
        (br $again)))))

;; Sets the thread's saved frames aside, and returns them.
(func $begin_import (export "begin_import") (result i32)
  (global.set $is_in_host (i32.const 1))
  (i32.load offset=FRAMES (global.get $current))
  (i32.store offset=FRAMES (global.get $current) (i32.const 0)))

(func $end_import (export "end_import") (param $frames i32) (param $thread i32) (param $call i32)
  (if (i32.or (global.get $has_failed) (i32.ne (global.get $current) (local.get $thread)))
    (then (call $fail (global.get $has_trapped))))
  (call $forget_trapped_call)
  (i32.store offset=FRAMES (local.get $thread) (local.get $frames))
  (global.set $is_in_host (i32.const 0))
  (global.set $innermost_call (local.get $call))
  (loop $each
    (if (local.tee $thread (i32.load offset=FIRST (i32.const RETURNING)))
      (then
        (call $wake (local.get $thread))
        (br $each)))))
