;; The calls from the host, and those of its own functions. ../host.rs has the wrappers that use these.
;;
;; A call from the host runs on the main thread, with a `$run` of its own beneath it. If another thread is the
;; current one, that is in an import, or a trap has ended it there. Nothing tells which, so the program stops.

(func $begin_call (export "begin_call")
  (if (global.get $has_failed)
    (then (call $fail (global.get $has_trapped))))
  (if (i32.ne (global.get $current) (global.get $main))
    (then (call $fail (global.get $not_on_main))))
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

;; Sets the thread's saved frames aside, and returns them.
(func $begin_import (export "begin_import") (result i32)
  (i32.load offset=FRAMES (global.get $current))
  (i32.store offset=FRAMES (global.get $current) (i32.const 0)))

;; The host may have caught the trap of a call that it has made meanwhile.
(func $end_import (export "end_import") (param $frames i32) (param $thread i32)
  (if (i32.or (global.get $has_failed) (i32.ne (global.get $current) (local.get $thread)))
    (then (call $fail (global.get $has_trapped))))
  (call $forget_trapped_call)
  (i32.store offset=FRAMES (local.get $thread) (local.get $frames)))
