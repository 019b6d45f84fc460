;; The ways in which a thread lets others run.

;; A negative timeout is none.
(func $wait (param $address i32) (param $timeout i64) (result i32)
  (i32.store offset=ADDRESS (global.get $current) (local.get $address))
  (call $append (global.get $current) (call $bucket_of (local.get $address)))
  (if (i64.ge_s (local.get $timeout) (i64.const 0))
    (then
      ;; libc works this out from a deadline and the clock, so it is a little less in each run.
      (call $set_timeout (local.get $timeout) (i64.const MILLISECOND))))
  (call $suspend))

(func $set_timeout (param $timeout i64) (param $grain i64)
  (if (i32.eqz (call $has_timers))
    (then (call $watch_clock)))
  ;; A longer one is over a century, and would overflow.
  (call $set_timer (global.get $current) (call $least (local.get $timeout) (i64.const 0x3fffffffffffffff))
    (local.get $grain)))

;; Each of the next three stands in for an instruction, and takes its offset last.

(func $wait32 (export "wait32") (param $address i32) (param $expected i32) (param $timeout i64) (param $offset i32)
  (result i32)
  (local.set $address (i32.add (local.get $address) (local.get $offset)))
  (call $poll)
  (if (i32.ne (i32.load $program (local.get $address)) (local.get $expected))
    (then (return (i32.const NOT_EQUAL))))
  (call $wait (local.get $address) (local.get $timeout)))

(func $wait64 (export "wait64") (param $address i32) (param $expected i64) (param $timeout i64) (param $offset i32)
  (result i32)
  (local.set $address (i32.add (local.get $address) (local.get $offset)))
  (call $poll)
  (if (i64.ne (i64.load $program (local.get $address)) (local.get $expected))
    (then (return (i32.const NOT_EQUAL))))
  (call $wait (local.get $address) (local.get $timeout)))

(func $notify (export "notify") (param $address i32) (param $most i32) (param $offset i32) (result i32)
  (local $thread i32) (local $next i32) (local $woken i32)
  (local.set $address (i32.add (local.get $address) (local.get $offset)))
  (local.set $next (i32.load offset=FIRST (call $bucket_of (local.get $address))))
  (block $done
    (loop $each
      (br_if $done (i32.eqz (local.tee $thread (local.get $next))))
      (br_if $done (i32.eq (local.get $woken) (local.get $most)))
      (local.set $next (i32.load offset=NEXT (local.get $thread)))
      (br_if $each (i32.ne (i32.load offset=ADDRESS (local.get $thread)) (local.get $address)))
      (call $wake (local.get $thread))
      (local.set $woken (i32.add (local.get $woken) (i32.const 1)))
      (br $each)))
  (local.get $woken))

(func $sleep (param $timeout i64)
  (call $set_timeout (local.get $timeout) (i64.const 1))
  (drop (call $suspend)))

(func $yield
  (if (call $first_ready)
    (then
      (call $append (global.get $current) (i32.const READY))
      (drop (call $suspend)))))

(func $sched_yield (export "sched_yield") (result i32)
  (if (call $has_timers)
    (then (drop (call $wake_if_late (call $now) (i64.const 0)))))
  (call $yield)
  (i32.const 0))

;; A *poll* comes before each operation by which a thread could be spinning. A thread's *slice* is so many of
;; those, so that preemption does not depend on the clock.
;; SLICE = 1024
;; While there are timers, the clock is read after at most so many.
;; LONGEST_STRIDE = 128

;; How many polls are left until the next `$check`, and what the count of all polls will be then.
(global $budget (export "budget") (mut i32) (i32.const 0))
(global $polls (mut i32) (i32.const 0))
(global $end_of_slice (mut i32) (i32.const 0))
;; The polls between two readings of the clock, and the last reading.
(global $stride (mut i32) (i32.const 0))
(global $last_check (mut i64) (i64.const 0))

(func $poll
  (global.set $budget (i32.sub (global.get $budget) (i32.const 1)))
  (if (i32.eqz (global.get $budget))
    (then (call $check))))

(func $begin_slice
  (global.set $end_of_slice (i32.add (i32.sub (global.get $polls) (global.get $budget)) (i32.const SLICE))))

;; Has the next poll read the clock.
(func $watch_clock
  (global.set $polls (i32.add (i32.sub (global.get $polls) (global.get $budget)) (i32.const 1)))
  (global.set $budget (i32.const 1)))

(func $check (export "check")
  (local $is_spent i32) (local $has_woken i32) (local $now i64)
  (if (local.tee $is_spent (i32.eq (global.get $polls) (global.get $end_of_slice)))
    (then (call $begin_slice)))
  (global.set $budget (i32.sub (global.get $end_of_slice) (global.get $polls)))
  (if (call $has_timers)
    (then
      ;; A thread may work for long between its polls, and must not keep a sleeper waiting for many of those.
      (local.set $now (call $now))
      (if (i64.gt_u (i64.sub (local.get $now) (global.get $last_check)) (i64.const MILLISECOND))
        (then (global.set $stride (i32.const 0))))
      (global.set $last_check (local.get $now))
      (global.set $stride (i32.and (i32.or (i32.shl (global.get $stride) (i32.const 1)) (i32.const 1))
                                   (i32.sub (i32.const LONGEST_STRIDE) (i32.const 1))))
      (if (i32.lt_u (global.get $stride) (global.get $budget))
        (then (global.set $budget (global.get $stride))))
      (local.set $has_woken
        (call $wake_if_late (local.get $now) (select (i64.const 0) (i64.const PATIENCE) (local.get $is_spent))))))
  (global.set $polls (i32.add (global.get $polls) (global.get $budget)))
  (if (i32.or (local.get $is_spent) (local.get $has_woken))
    (then (call $yield))))

(func $least (param $one i64) (param $other i64) (result i64)
  (select (local.get $one) (local.get $other) (i64.lt_u (local.get $one) (local.get $other))))
