;; Stops the program with a message.
;;
;; The table of texts begins with the place of each text, and that of the last one's end.

;; STANDARD_ERROR = 2
;; A thread's list has at most so many functions.
;; MOST_LISTED = 16
;; A write needs the first bytes of SCRATCH itself, and its text follows. No text is longer.
;; TEXT = 32
;; END_OF_TEXT = 160

(global $has_failed (mut i32) (i32.const 0))

(func $fail (param $text i32)
  (call $print (global.get $prefix))
  (call $print (local.get $text))
  (call $stop))

(func $stop
  (global.set $has_failed (i32.const 1))
  (call $print (global.get $newline))
  unreachable)

(func $write (param $start i32) (param $size i32)
  (i32.store (i32.const SCRATCH) (call $real (local.get $start)))
  (i32.store offset=4 (i32.const SCRATCH) (local.get $size))
  (drop (call $host_write (i32.const STANDARD_ERROR) (call $real (i32.const SCRATCH)) (i32.const 1)
    (call $real (i32.add (i32.const SCRATCH) (i32.const 8))))))

;; Puts the text at TEXT, and returns its size.
(func $fetch (param $text i32) (result i32)
  (local $size i32)
  (call $copy_text (call $real (i32.const SCRATCH)) (i32.shl (local.get $text) (i32.const 2)) (i32.const 8))
  (local.set $size (i32.sub (i32.load offset=4 (i32.const SCRATCH)) (i32.load (i32.const SCRATCH))))
  (call $copy_text (call $real (i32.const TEXT)) (i32.load (i32.const SCRATCH)) (local.get $size))
  (local.get $size))

(func $print (param $text i32)
  (call $write (i32.const TEXT) (call $fetch (local.get $text))))

(func $print_number (param $number i32) (param $radix i32)
  (local $start i32) (local $digit i32)
  (local.set $start (i32.const END_OF_TEXT))
  (loop $each
    (local.set $digit (i32.rem_u (local.get $number) (local.get $radix)))
    ;; The digits 0 and 10 are `0` and `a`.
    (i32.store8 (local.tee $start (i32.sub (local.get $start) (i32.const 1)))
      (i32.add (local.get $digit) (select (i32.const 48) (i32.const 87) (i32.lt_u (local.get $digit) (i32.const 10)))))
    (br_if $each (local.tee $number (i32.div_u (local.get $number) (local.get $radix)))))
  (call $write (local.get $start) (i32.sub (i32.const END_OF_TEXT) (local.get $start))))

(func $report_deadlock
  (local $thread i32)
  (call $print (global.get $prefix))
  (call $print (global.get $deadlock))
  (local.set $thread (global.get $main))
  (loop $each
    (if (i32.ne (i32.load offset=OUTCOME (local.get $thread)) (i32.const ENDED))
      (then (call $describe (local.get $thread))))
    (br_if $each (local.tee $thread (i32.load offset=YOUNGER (local.get $thread)))))
  (call $stop))

(func $describe (param $thread i32)
  (local $block i32) (local $name i32) (local $listed i32)
  (if (i32.eq (local.get $thread) (global.get $main))
    (then (call $print (global.get $main_thread)))
    (else
      (call $print (global.get $other_thread))
      (call $print_number (i32.load offset=ID (local.get $thread)) (i32.const 10))))
  (call $print (global.get $waits_on))
  (call $print_number (i32.load offset=ADDRESS (local.get $thread)) (i32.const 16))
  ;; CALLER is a frame's first field, so the record can stand in for the frame before the innermost.
  (local.set $block (i32.add (local.get $thread) (i32.const FRAMES)))
  (loop $each
    (br_if 1 (i32.eqz (local.tee $block (i32.load offset=CALLER (local.get $block)))))
    (local.set $name (i32.add (global.get $first_name) (i32.load offset=FUNCTION (local.get $block))))
    ;; The functions that the pass has added have no names.
    (br_if $each (i32.eqz (call $fetch (local.get $name))))
    (if (i32.lt_u (local.get $listed) (i32.const MOST_LISTED))
      (then
        (call $print (global.get $in))
        (call $print (local.get $name))
        (local.set $listed (i32.add (local.get $listed) (i32.const 1)))
        (br $each))))
  (call $print (global.get $and_so_on)))
