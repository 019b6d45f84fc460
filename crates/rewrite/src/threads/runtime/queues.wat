;; A thread's record, and the queues in which threads stand.

;; The thread's neighbours in its queue, and that queue or 0.
;; NEXT = 0
;; PREVIOUS = 4
;; QUEUE = 8
;; The address that it waits on, or for a thread that has not started, its argument.
;; ADDRESS = 12
;; Its innermost saved frame.
;; FRAMES = 16
;; What its wait is to return, or NEW or ENDED.
;; OUTCOME = 20
;; It is 0 for the main thread.
;; ID = 24
;; The record that was made after this one.
;; YOUNGER = 28
;; Its entries in the two heaps of timers.
;; TURN = 32
;; DEADLINE = 48
;; Its copy of the program's globals.
;; GLOBALS = 64

;; The first three outcomes are those of `memory.atomic.wait32`.
;; NOTIFIED = 0
;; NOT_EQUAL = 1
;; TIMED_OUT = 2
;; NEW = 3
;; ENDED = 4

;; A queue has these fields.
;; FIRST = 0
;; LAST = 4

;; Puts the thread between two neighbours. 0 stands for the queue's end.
(func $link (param $thread i32) (param $queue i32) (param $previous i32) (param $next i32)
  (i32.store offset=QUEUE (local.get $thread) (local.get $queue))
  (call $join (local.get $queue) (local.get $previous) (local.get $thread))
  (call $join (local.get $queue) (local.get $thread) (local.get $next)))

;; A queue's FIRST lies where a thread's NEXT does, and its LAST where PREVIOUS does.
(func $join (param $queue i32) (param $earlier i32) (param $later i32)
  (i32.store offset=NEXT (select (local.get $earlier) (local.get $queue) (local.get $earlier)) (local.get $later))
  (i32.store offset=PREVIOUS (select (local.get $later) (local.get $queue) (local.get $later)) (local.get $earlier)))

(func $append (param $thread i32) (param $queue i32)
  (call $link (local.get $thread) (local.get $queue) (i32.load offset=LAST (local.get $queue)) (i32.const 0)))

(func $prepend (param $thread i32) (param $queue i32)
  (call $link (local.get $thread) (local.get $queue) (i32.const 0) (i32.load offset=FIRST (local.get $queue))))

(func $unlink (param $thread i32)
  (call $join (i32.load offset=QUEUE (local.get $thread))
    (i32.load offset=PREVIOUS (local.get $thread)) (i32.load offset=NEXT (local.get $thread)))
  (i32.store offset=QUEUE (local.get $thread) (i32.const 0)))

(func $first_ready (result i32)
  (i32.load offset=FIRST (i32.const READY)))

;; The queue of those that wait on this address, and on others with its hash. There are 4096.
(func $bucket_of (param $address i32) (result i32)
  (i32.add (i32.const BUCKETS)
    (i32.shl (i32.shr_u (i32.mul (local.get $address) (i32.const 0x9e3779b1)) (i32.const 20)) (i32.const 3))))
