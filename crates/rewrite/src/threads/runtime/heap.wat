;; Binary heaps of entries, whose least key comes first.

;; A heap has these fields. Its array holds the entries from place 1 on.
;; ARRAY = 0
;; COUNT = 4
;; ARRAY_SIZE = 8

;; An entry has these. The key has 64 bits, and the place is 0 outside the heap.
;; KEY = 0
;; PLACE = 8

(func $entry_at (param $heap i32) (param $place i32) (result i32)
  (i32.load (i32.add (i32.load offset=ARRAY (local.get $heap)) (i32.shl (local.get $place) (i32.const 2)))))

(func $key_at (param $heap i32) (param $place i32) (result i64)
  (i64.load offset=KEY (call $entry_at (local.get $heap) (local.get $place))))

(func $put (param $heap i32) (param $place i32) (param $entry i32)
  (i32.store (i32.add (i32.load offset=ARRAY (local.get $heap)) (i32.shl (local.get $place) (i32.const 2)))
    (local.get $entry))
  (i32.store offset=PLACE (local.get $entry) (local.get $place)))

(func $insert (param $heap i32) (param $entry i32) (param $key i64)
  (local $count i32) (local $old_size i32) (local $size i32) (local $array i32)
  (local.set $count (i32.add (i32.load offset=COUNT (local.get $heap)) (i32.const 1)))
  (local.set $old_size (i32.load offset=ARRAY_SIZE (local.get $heap)))
  (if (i32.ge_u (i32.shl (local.get $count) (i32.const 2)) (local.get $old_size))
    (then
      (local.set $size (i32.shl (local.get $count) (i32.const 3)))
      (local.set $array (call $allocate (local.get $size)))
      (if (local.get $old_size)
        (then
          (memory.copy $program $program
            (call $real (local.get $array)) (call $real (i32.load offset=ARRAY (local.get $heap))) (local.get $old_size))
          (call $release (i32.load offset=ARRAY (local.get $heap)) (local.get $old_size))))
      (i32.store offset=ARRAY (local.get $heap) (local.get $array))
      (i32.store offset=ARRAY_SIZE (local.get $heap) (local.get $size))))
  (i32.store offset=COUNT (local.get $heap) (local.get $count))
  (i64.store offset=KEY (local.get $entry) (local.get $key))
  (call $fill_hole (local.get $heap) (local.get $count) (local.get $entry)))

(func $remove (param $heap i32) (param $entry i32)
  (local $count i32)
  (local.set $count (i32.load offset=COUNT (local.get $heap)))
  (i32.store offset=COUNT (local.get $heap) (i32.sub (local.get $count) (i32.const 1)))
  (call $fill_hole (local.get $heap) (i32.load offset=PLACE (local.get $entry))
    (call $entry_at (local.get $heap) (local.get $count)))
  (i32.store offset=PLACE (local.get $entry) (i32.const 0)))

;; Moves a hole up or down until the entry fits there.
(func $fill_hole (param $heap i32) (param $hole i32) (param $entry i32)
  (local $key i64) (local $other i32) (local $count i32)
  (local.set $key (i64.load offset=KEY (local.get $entry)))
  (local.set $count (i32.load offset=COUNT (local.get $heap)))
  (block $fits
    (loop $move
      (block $found
        (if (local.tee $other (i32.shr_u (local.get $hole) (i32.const 1)))
          (then (br_if $found (i64.lt_u (local.get $key) (call $key_at (local.get $heap) (local.get $other))))))
        (br_if $fits (i32.gt_u (local.tee $other (i32.shl (local.get $hole) (i32.const 1))) (local.get $count)))
        (if (i32.lt_u (local.get $other) (local.get $count))
          (then
            (local.set $other (i32.add (local.get $other)
              (i64.lt_u (call $key_at (local.get $heap) (i32.add (local.get $other) (i32.const 1)))
                        (call $key_at (local.get $heap) (local.get $other)))))))
        (br_if $fits (i64.le_u (local.get $key) (call $key_at (local.get $heap) (local.get $other)))))
      (call $put (local.get $heap) (local.get $hole) (call $entry_at (local.get $heap) (local.get $other)))
      (local.set $hole (local.get $other))
      (br $move)))
  (call $put (local.get $heap) (local.get $hole) (local.get $entry)))
