;; The calls of WASI that would hold up every thread.

;; A subscription of `poll_oneoff` has these fields, and an event begins as one does.
;; USER_DATA = 0
;; TAG = 8
;; SUBJECT = 16
;; TIMEOUT = 24
;; CLOCK_FLAGS = 40
;; SUBSCRIPTION = 48
;; EVENT_TAG = 10
;; EVENT = 32
;; These are tags, and the last is a clock.
;; CLOCK = 0
;; READABLE = 1
;; WRITABLE = 2
;; MONOTONIC = 1

;; A descriptor's status has these fields.
;; FILE_TYPE = 0
;; FILE_FLAGS = 2
;; UNKNOWN_TYPE = 0
;; REGULAR_FILE = 4
;; NONBLOCKING = 4

;; A thread that waits for a stream first lets the ready ones have so many turns. If they all wait by then,
;; the schedule does not depend on when the data comes.
;; TURNS_BEFORE_POLLING = 16
;; It then asks the host again after a pause, which doubles from the first of these to the second.
;; FIRST_PAUSE = 125000
;; LONGEST_PAUSE = 8000000

(func $now (result i64)
  (if (call $host_clock (i32.const MONOTONIC) (i64.const 1) (call $real (i32.const SCRATCH)))
    (then (call $fail (global.get $no_clock))))
  (i64.load (i32.const SCRATCH)))

(func $others_can_run (result i32)
  (i32.or (call $first_ready) (call $has_timers)))

(func $subscribe (param $subscription i32) (param $tag i32) (param $subject i32) (param $timeout i64)
  (memory.fill $program (call $real (local.get $subscription)) (i32.const 0) (i32.const SUBSCRIPTION))
  (i32.store offset=TAG (local.get $subscription) (local.get $tag))
  (i32.store offset=SUBJECT (local.get $subscription) (local.get $subject))
  (i64.store offset=TIMEOUT (local.get $subscription) (local.get $timeout)))

;; Waits in the host for the streams among these subscriptions, or for the timeout. Returns how many events
;; of streams it has written, or the host's error, negated. The addresses are real.
(func $poll_streams (param $in i32) (param $count i32) (param $out i32) (param $timeout i64) (result i32)
  (local $size i32) (local $own_in i32) (local $own_out i32) (local $kept i32) (local $error i32) (local $events i32)
  (local.set $size
    (i32.mul (i32.add (local.get $count) (i32.const 1)) (i32.add (i32.const SUBSCRIPTION) (i32.const EVENT))))
  (local.set $own_in (call $allocate (local.get $size)))
  (local.set $kept (call $copy_streams (call $real (local.get $own_in)) (local.get $in) (local.get $count)
    (i32.const SUBSCRIPTION) (i32.const TAG)))
  (local.set $own_out (i32.add (local.get $own_in) (i32.mul (local.get $kept) (i32.const SUBSCRIPTION))))
  (call $subscribe (local.get $own_out) (i32.const CLOCK) (i32.const MONOTONIC)
    (call $least (local.get $timeout) (i64.const HOUR)))
  (local.set $own_out (call $real (i32.add (local.get $own_out) (i32.const SUBSCRIPTION))))
  (local.set $error (call $host_poll (call $real (local.get $own_in)) (local.get $own_out)
    (i32.add (local.get $kept) (i32.const 1)) (call $real (i32.const SCRATCH))))
  (local.set $events
    (if (result i32) (local.get $error)
      (then (i32.sub (i32.const 0) (local.get $error)))
      (else (call $copy_streams (local.get $out) (local.get $own_out) (i32.load (i32.const SCRATCH))
        (i32.const EVENT) (i32.const EVENT_TAG)))))
  (call $release (local.get $own_in) (local.get $size))
  (local.get $events))

;; Copies the records that are not of a clock, and returns how many they are.
(func $copy_streams (param $to i32) (param $from i32) (param $count i32) (param $size i32) (param $tag i32) (result i32)
  (local $kept i32)
  (loop $each
    (if (local.get $count)
      (then
        (if (i32.load8_u $program (i32.add (local.get $from) (local.get $tag)))
          (then
            (memory.copy $program $program
              (i32.add (local.get $to) (i32.mul (local.get $kept) (local.get $size))) (local.get $from) (local.get $size))
            (local.set $kept (i32.add (local.get $kept) (i32.const 1)))))
        (local.set $from (i32.add (local.get $from) (local.get $size)))
        (local.set $count (i32.sub (local.get $count) (i32.const 1)))
        (br $each))))
  (local.get $kept))

(func $let_others_run
  (local $turns i32)
  ;; The thread may be reading in a loop that never waits.
  (if (call $has_timers)
    (then (drop (call $wake_if_late (call $now) (i64.const PATIENCE)))))
  (loop $again
    (if (i32.and (i32.ne (call $first_ready) (i32.const 0))
                 (i32.lt_u (local.get $turns) (i32.const TURNS_BEFORE_POLLING)))
      (then
        (call $yield)
        (local.set $turns (i32.add (local.get $turns) (i32.const 1)))
        (br $again)))))

(func $next_pause (param $pause i64) (result i64)
  (call $least (i64.add (i64.shl (local.get $pause) (i64.const 1)) (i64.const FIRST_PAUSE)) (i64.const LONGEST_PAUSE)))

;; How long it is until a subscription to a clock is due, or -1 if only the host can wait for that clock.
(func $time_left (param $subscription i32) (result i64)
  (local $clock i32) (local $timeout i64)
  (local.set $clock (i32.load $program offset=SUBJECT (local.get $subscription)))
  (local.set $timeout (i64.load $program offset=TIMEOUT (local.get $subscription)))
  (if (i32.gt_u (local.get $clock) (i32.const MONOTONIC))
    (then (return (i64.const -1))))
  (if (i32.load8_u $program offset=CLOCK_FLAGS (local.get $subscription))
    (then
      (if (call $host_clock (local.get $clock) (i64.const 1) (call $real (i32.const SCRATCH)))
        (then (return (i64.const -1))))
      (local.set $timeout
        (i64.sub (local.get $timeout) (call $least (local.get $timeout) (i64.load (i32.const SCRATCH)))))))
  (call $least (local.get $timeout) (i64.const 0x3fffffffffffffff)))

(func $poll_oneoff (export "poll_oneoff") (param $in i32) (param $out i32) (param $count i32) (param $written i32)
  (result i32)
  (local $at i32) (local $subscription i32) (local $has_streams i32) (local $left i64) (local $events i32)
  ;; The subscription to a clock that is due first, and its timeout.
  (local $earliest i32) (local $timeout i64)
  (local.set $timeout (i64.const 0x4000000000000000))
  (block $is_for_host
    (br_if $is_for_host (i32.eqz (local.get $count)))
    (loop $each
      (local.set $subscription (i32.add (local.get $in) (i32.mul (local.get $at) (i32.const SUBSCRIPTION))))
      (if (i32.load8_u $program offset=TAG (local.get $subscription))
        (then (local.set $has_streams (i32.const 1)))
        (else
          (br_if $is_for_host (i64.lt_s (local.tee $left (call $time_left (local.get $subscription))) (i64.const 0)))
          (if (i64.lt_u (local.get $left) (local.get $timeout))
            (then
              (local.set $timeout (local.get $left))
              (local.set $earliest (local.get $subscription))))))
      (br_if $each (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (local.get $count))))
    (if (local.get $has_streams)
      (then
        (local.set $events (call $await_streams (local.get $in) (local.get $count) (local.get $out) (local.get $timeout))))
      (else (call $sleep (local.get $timeout))))
    (if (i32.lt_s (local.get $events) (i32.const 0))
      (then (return (i32.sub (i32.const 0) (local.get $events)))))
    (if (i32.eqz (local.get $events))
      (then
        (local.set $left (i64.load $program offset=USER_DATA (local.get $earliest)))
        (memory.fill $program (local.get $out) (i32.const 0) (i32.const EVENT))
        (i64.store $program offset=USER_DATA (local.get $out) (local.get $left))
        (local.set $events (i32.const 1))))
    (i32.store $program (local.get $written) (local.get $events))
    (return (i32.const 0)))
  (call $host_poll (local.get $in) (local.get $out) (local.get $count) (local.get $written)))

;; As `$poll_streams`, while other threads run.
(func $await_streams (param $in i32) (param $count i32) (param $out i32) (param $timeout i64) (result i32)
  (local $deadline i64) (local $pause i64) (local $events i32)
  (local.set $deadline (i64.add (call $now) (local.get $timeout)))
  (call $let_others_run)
  (loop $again
    (local.set $timeout (i64.sub (local.get $deadline) (call $least (local.get $deadline) (call $now))))
    (local.set $events (call $poll_streams (local.get $in) (local.get $count) (local.get $out)
      (select (i64.const 0) (local.get $timeout) (call $others_can_run))))
    (if (i32.and (i32.eqz (local.get $events)) (i64.ne (local.get $timeout) (i64.const 0)))
      (then
        (call $sleep (call $least (local.tee $pause (call $next_pause (local.get $pause))) (local.get $timeout)))
        (br $again))))
  (local.get $events))

;; Returns what `$poll_streams` does, for this one descriptor and at once.
(func $is_ready (param $descriptor i32) (param $tag i32) (result i32)
  (call $subscribe (i32.const SCRATCH) (local.get $tag) (local.get $descriptor) (i64.const 0))
  (call $poll_streams (call $real (i32.const SCRATCH)) (i32.const 1)
    (call $real (i32.add (i32.const SCRATCH) (i32.const SUBSCRIPTION))) (i64.const 0)))

;; Comes before a call that reads from this descriptor. It returns once that call would hold up no thread.
(func $await_input (export "await_input") (param $descriptor i32)
  (local $type i32) (local $flags i32) (local $pause i64) (local $events i32)
  (br_if 0 (i32.eqz (call $others_can_run)))
  (br_if 0 (call $host_describe (local.get $descriptor) (call $real (i32.const SCRATCH))))
  (local.set $type (i32.load8_u offset=FILE_TYPE (i32.const SCRATCH)))
  (local.set $flags (i32.load8_u offset=FILE_FLAGS (i32.const SCRATCH)))
  ;; Only some hosts tell that the standard input is a file, and the schedule must not depend on that.
  (if (i32.or (i32.eqz (local.get $descriptor)) (i32.ne (local.get $type) (i32.const REGULAR_FILE)))
    (then (call $let_others_run)))
  (br_if 0 (i32.eqz (call $others_can_run)))
  (br_if 0 (i32.eq (local.get $type) (i32.const REGULAR_FILE)))
  (br_if 0 (i32.and (local.get $flags) (i32.const NONBLOCKING)))
  ;; Wasmi does not tell /dev/null from a pipe, and traps if asked whether that has input. But only a pipe is
  ;; never ready for writing at this end.
  (if (i32.eq (local.get $type) (i32.const UNKNOWN_TYPE))
    (then (br_if 1 (i32.gt_s (call $is_ready (local.get $descriptor) (i32.const WRITABLE)) (i32.const 0)))))
  (loop $again
    (local.set $events (call $is_ready (local.get $descriptor) (i32.const READABLE)))
    ;; Node.js leaves a descriptor that it has polled nonblocking.
    (drop (call $host_set_flags (local.get $descriptor) (local.get $flags)))
    (br_if 1 (local.get $events))
    (call $sleep (local.tee $pause (call $next_pause (local.get $pause))))
    (br_if $again (call $others_can_run))))
