;; Runs one thread at a time, each until it waits or has spent its slice.

;; A saved frame is a block with these fields, and then the function's own data.
;; CALLER = 0
;; FRAME_SIZE = 4
;; FUNCTION = 8
;; DATA = 12

;; The globals of the protocol for suspending.
(global $frame (export "frame") (mut i32) (i32.const 0))
(global $result (export "result") (mut i32) (i32.const 0))
;; During a suspend, the field that is to point to the next frame that is saved.
(global $link (mut i32) (i32.const 0))
;; During a suspend, the thread's own value of the program's flag.
(global $flag (mut i32) (i32.const 0))

(global $current (export "current") (mut i32) (i32.const 0))
;; The first record and the last. The first is the main thread's.
(global $main (mut i32) (i32.const 0))
(global $youngest (mut i32) (i32.const 0))
;; The records of ended threads, joined by NEXT. A new thread takes one over, with its ID.
(global $ended (mut i32) (i32.const 0))
;; The program's globals as a new instance has them.
(global $first_globals (mut i32) (i32.const 0))

(func $initialize (export "initialize")
  (call $initialize_memory)
  (global.set $budget (i32.const 1))
  (global.set $first_globals (call $allocate (i32.add (global.get $size_of_globals) (i32.const 1))))
  (call $save_globals (call $real (global.get $first_globals)))
  (global.set $main (call $allocate (call $size_of_thread)))
  (global.set $current (global.get $main))
  (global.set $youngest (global.get $main))
  (call $begin_slice))

(func $size_of_thread (result i32)
  (i32.add (i32.const GLOBALS) (global.get $size_of_globals)))

(func $spawn (export "thread-spawn") (param $argument i32) (result i32)
  (local $thread i32)
  (if (local.tee $thread (global.get $ended))
    (then (global.set $ended (i32.load offset=NEXT (local.get $thread))))
    (else
      (if (i32.eqz (local.tee $thread (call $try_to_allocate (call $size_of_thread))))
        (then (return (i32.const -1))))
      (memory.fill $program (call $real (local.get $thread)) (i32.const 0) (i32.const GLOBALS))
      (i32.store offset=ID (local.get $thread) (i32.add (i32.load offset=ID (global.get $youngest)) (i32.const 1)))
      (i32.store offset=YOUNGER (global.get $youngest) (local.get $thread))
      (global.set $youngest (local.get $thread))))
  (i32.store offset=ADDRESS (local.get $thread) (local.get $argument))
  (i32.store offset=OUTCOME (local.get $thread) (i32.const NEW))
  (call $append (local.get $thread) (i32.const READY))
  (i32.load offset=ID (local.get $thread)))

;; Its callers save their frames and return. To them it returns the thread's outcome, once that runs again.
(func $suspend (export "suspend") (result i32)
  (global.set $link (i32.add (global.get $current) (i32.const FRAMES)))
  (global.set $frame (i32.const 1))
  (global.set $flag (call $exchange_flag (i32.const 1)))
  (i32.const 0))

;; Returns whether a suspend has brought control here, and ends that.
(func $has_suspended (result i32)
  (if (i32.eqz (global.get $frame))
    (then (return (i32.const 0))))
  (global.set $frame (i32.const 0))
  (drop (call $exchange_flag (global.get $flag)))
  (i32.const 1))

(func $save_frame (export "save_frame") (param $site i32) (param $size i32) (param $function i32) (result i32)
  (local $block i32)
  (local.set $block (call $allocate (local.tee $size (i32.add (local.get $size) (i32.const DATA)))))
  (i32.store offset=CALLER (local.get $block) (i32.load (global.get $link)))
  (i32.store offset=FRAME_SIZE (local.get $block) (local.get $size))
  (i32.store offset=FUNCTION (local.get $block) (local.get $function))
  (i32.store offset=DATA (local.get $block) (local.get $site))
  (i32.store (global.get $link) (local.get $block))
  (global.set $link (i32.add (local.get $block) (i32.const CALLER)))
  (call $real (i32.add (local.get $block) (i32.const DATA))))

;; Takes the thread out of what it waits in.
(func $end_wait (param $thread i32) (param $outcome i32)
  (if (i32.load offset=QUEUE (local.get $thread))
    (then (call $unlink (local.get $thread))))
  (call $clear_timer (local.get $thread))
  (i32.store offset=OUTCOME (local.get $thread) (local.get $outcome)))

(func $wake (param $thread i32)
  (call $end_wait (local.get $thread) (i32.const NOTIFIED))
  (call $append (local.get $thread) (i32.const READY)))

;; Runs threads until the main one's call from the host has returned.
(func $run (export "run")
  (local $block i32)
  (loop $go_on
    (if (call $has_suspended)
      (then (call $switch)))
    (if (local.tee $block (i32.load offset=FRAMES (global.get $current)))
      (then
        (i32.store offset=FRAMES (global.get $current) (i32.load offset=CALLER (local.get $block)))
        ;; The function reads its data before anything is allocated.
        (call $release (local.get $block) (i32.load offset=FRAME_SIZE (local.get $block)))
        (global.set $frame (call $real (i32.add (local.get $block) (i32.const DATA))))
        (call $resume_function (i32.load offset=FUNCTION (local.get $block)))
        (br $go_on)))
    (if (i32.ne (global.get $current) (global.get $main))
      (then
        (i32.store offset=OUTCOME (global.get $current) (i32.const ENDED))
        (i32.store offset=NEXT (global.get $current) (global.get $ended))
        (global.set $ended (global.get $current))
        (call $switch)
        (br $go_on)))))

;; Makes the next ready thread the current one. A new one runs from here until it first waits.
(func $switch (export "switch")
  (local $thread i32)
  (loop $again
    (if (i32.eqz (call $first_ready))
      (then (if (call $has_timers) (then (call $await_timer)) (else (call $report_deadlock)))))
    (call $unlink (local.tee $thread (call $first_ready)))
    (call $save_globals (call $real (i32.add (global.get $current) (i32.const GLOBALS))))
    (global.set $current (local.get $thread))
    (call $begin_slice)
    (global.set $result (i32.load offset=OUTCOME (local.get $thread)))
    (if (i32.ne (global.get $result) (i32.const NEW))
      (then (return (call $load_globals (call $real (i32.add (local.get $thread) (i32.const GLOBALS)))))))
    (i32.store offset=OUTCOME (local.get $thread) (i32.const NOTIFIED))
    (call $load_globals (call $real (global.get $first_globals)))
    (call $run_thread (i32.load offset=ID (local.get $thread)) (i32.load offset=ADDRESS (local.get $thread)))
    (br_if $again (call $has_suspended))))
