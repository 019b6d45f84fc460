;; The threads that wait with a timeout. Times are in nanoseconds.
;;
;; Were they woken in the order of their deadlines, the schedule would change with each delay of the machine's.
;; So each also has a *turn*: its deadline on a clock that stands still while threads run. They wake in their
;; turns, and never before their deadlines. One goes out of turn if it would otherwise be very late, or if a
;; thread spins, as that one is racing the real clock anyway.

;; How late a timer may be for the sake of the order.
;; PATIENCE = 50000000
;; No host is asked for a longer sleep, lest its own sums overflow.
;; HOUR = 3600000000000
;; MILLISECOND = 1000000

;; The clock of the turns.
(global $logical_time (mut i64) (i64.const 0))

(func $has_timers (result i32)
  (i32.load offset=COUNT (i32.const BY_TURN)))

;; For its turn, the timeout is rounded up to a multiple of the grain.
(func $set_timer (param $thread i32) (param $timeout i64) (param $grain i64)
  ;; Of two with the same timeout, the earlier then comes first.
  (global.set $logical_time (i64.add (global.get $logical_time) (i64.const 1)))
  (call $insert (i32.const BY_TURN) (i32.add (local.get $thread) (i32.const TURN))
    (i64.add (global.get $logical_time)
      (i64.mul (local.get $grain)
        (i64.div_u (i64.add (local.get $timeout) (i64.sub (local.get $grain) (i64.const 1))) (local.get $grain)))))
  (call $insert (i32.const BY_DEADLINE) (i32.add (local.get $thread) (i32.const DEADLINE))
    (i64.add (call $now) (local.get $timeout))))

(func $clear_timer (param $thread i32)
  (if (i32.load offset=PLACE (i32.add (local.get $thread) (i32.const TURN)))
    (then
      (call $remove (i32.const BY_TURN) (i32.add (local.get $thread) (i32.const TURN)))
      (call $remove (i32.const BY_DEADLINE) (i32.add (local.get $thread) (i32.const DEADLINE))))))

(func $deadline_of (param $thread i32) (result i64)
  (i64.load offset=DEADLINE (local.get $thread)))

(func $most_urgent (result i32)
  (i32.sub (call $entry_at (i32.const BY_DEADLINE) (i32.const 1)) (i32.const DEADLINE)))

;; The thread then runs next.
(func $time_out (param $thread i32)
  (if (i64.gt_u (i64.load offset=TURN (local.get $thread)) (global.get $logical_time))
    (then (global.set $logical_time (i64.load offset=TURN (local.get $thread)))))
  (call $end_wait (local.get $thread) (i32.const TIMED_OUT))
  (call $prepend (local.get $thread) (i32.const READY)))

;; Wakes a thread if one is so late, and returns whether it did.
(func $wake_if_late (param $now i64) (param $lateness i64) (result i32)
  (if (i64.lt_u (local.get $now) (i64.add (call $deadline_of (call $most_urgent)) (local.get $lateness)))
    (then (return (i32.const 0))))
  (call $time_out (call $most_urgent))
  (i32.const 1))

;; No thread is ready. This waits in the host until one times out.
(func $await_timer
  (local $thread i32) (local $left i64) (local $extra i64)
  (local.set $thread (i32.sub (call $entry_at (i32.const BY_TURN) (i32.const 1)) (i32.const TURN)))
  (if (i64.gt_u (i64.sub (call $deadline_of (local.get $thread)) (call $deadline_of (call $most_urgent)))
                (i64.const PATIENCE))
    (then (local.set $thread (call $most_urgent))))
  (loop $again
    (if (i64.gt_s (local.tee $left (i64.sub (call $deadline_of (local.get $thread)) (call $now))) (i64.const 0))
      (then
        (if (i32.lt_s (call $poll_streams (i32.const 0) (i32.const 0) (i32.const 0)
                        (i64.add (local.get $left) (local.get $extra)))
                      (i32.const 0))
          (then (call $fail (global.get $no_clock))))
        ;; Node.js rounds a sleep down to milliseconds, so the rest of one would be a busy loop.
        (local.set $extra (i64.const MILLISECOND))
        (br $again))))
  (call $time_out (local.get $thread)))
