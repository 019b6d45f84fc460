;; The runtime's own memory, and the program's view of the real one.
;;
;; The output has one memory. Ours lies in it beyond the end that the program sees, and moves up when the
;; program grows into it. So the program's pages stay contiguous, whatever its allocator assumes. An access of
;; `$own` counts from `$base`. A *real* address of something in it holds only until the program next runs.
(memory $own 0)
(memory $program 0)

;; What lies at fixed addresses in `$own`. Nothing is at 0.
;; SCRATCH = 16
;; READY = 160
;; BY_TURN = 176
;; BY_DEADLINE = 192
;; FREE_LISTS = 256
;; BUCKETS = 512
;; FIRST_BLOCK = 33280

;; PAGE_BITS = 16
(global $base (export "base") (mut i32) (i32.const 0))
;; How many bytes of `$own` are in use. The rest are 0.
(global $top (mut i32) (i32.const 0))
;; The size of the memory, as the program sees it and as it is.
(global $pages (export "pages") (mut i32) (i32.const 0))
(global $real_pages (mut i32) (i32.const 0))

(func $initialize_memory
  (global.set $pages (memory.size $program))
  (global.set $real_pages (global.get $pages))
  (global.set $base (i32.shl (global.get $pages) (i32.const PAGE_BITS)))
  (global.set $top (i32.const FIRST_BLOCK))
  ;; A message would need memory too.
  (if (i32.eqz (call $extend (i32.add (global.get $pages) (call $pages_for (global.get $top)))))
    (then unreachable)))

(func $real (param $address i32) (result i32)
  (i32.add (global.get $base) (local.get $address)))

(func $pages_for (param $bytes i32) (result i32)
  (i32.shr_u (i32.add (local.get $bytes) (i32.const 0xffff)) (i32.const PAGE_BITS)))

;; Returns whether the real memory now has so many pages.
(func $extend (param $pages i32) (result i32)
  (if (i32.ne (memory.size $program) (global.get $real_pages))
    (then (call $fail (global.get $host_has_grown))))
  (if (i32.gt_u (local.get $pages) (global.get $real_pages))
    (then
      (if (i32.lt_s (memory.grow $program (i32.sub (local.get $pages) (global.get $real_pages))) (i32.const 0))
        (then (return (i32.const 0))))
      (global.set $real_pages (local.get $pages))))
  (i32.const 1))

;; Stands in for the program's `memory.grow`.
(func $grow (export "grow") (param $added i32) (result i32)
  (local $pages i32) (local $own_pages i32) (local $first i32)
  (if (i32.gt_u (local.get $added) (i32.sub (global.get $most_pages) (global.get $pages)))
    (then (return (i32.const -1))))
  (local.set $pages (i32.add (global.get $pages) (local.get $added)))
  (if (i32.gt_u (local.get $pages) (i32.shr_u (global.get $base) (i32.const PAGE_BITS)))
    (then
      ;; With a gap as large as what moves, all moves together take time in proportion to the growth.
      (local.set $own_pages (call $pages_for (global.get $top)))
      (local.set $first (i32.add (local.get $pages) (local.get $own_pages)))
      (if (i32.eqz (call $extend (i32.add (local.get $first) (local.get $own_pages))))
        (then (return (i32.const -1))))
      (memory.copy $program $program
        (i32.shl (local.get $first) (i32.const PAGE_BITS)) (global.get $base) (global.get $top))
      (memory.fill $program (global.get $base) (i32.const 0) (global.get $top))
      (global.set $base (i32.shl (local.get $first) (i32.const PAGE_BITS)))))
  (global.get $pages)
  (global.set $pages (local.get $pages)))

;; A block's size is a power of two, and at least 16. A free one begins with the next of its size.
(func $bits_of_block (param $size i32) (result i32)
  (i32.sub (i32.const 32) (i32.clz (i32.or (i32.sub (local.get $size) (i32.const 1)) (i32.const 15)))))

;; Returns 0 if there is no room.
(func $try_to_allocate (param $size i32) (result i32)
  (local $bits i32) (local $block i32) (local $top i32)
  (local.set $bits (call $bits_of_block (local.get $size)))
  (if (local.tee $block (i32.load offset=FREE_LISTS (i32.shl (local.get $bits) (i32.const 2))))
    (then
      (i32.store offset=FREE_LISTS (i32.shl (local.get $bits) (i32.const 2)) (i32.load (local.get $block)))
      (return (local.get $block))))
  (local.set $top (i32.add (global.get $top) (i32.shl (i32.const 1) (local.get $bits))))
  (if (i32.eqz (call $extend
        (i32.add (i32.shr_u (global.get $base) (i32.const PAGE_BITS)) (call $pages_for (local.get $top)))))
    (then (return (i32.const 0))))
  (global.get $top)
  (global.set $top (local.get $top)))

(func $allocate (param $size i32) (result i32)
  (local $block i32)
  (if (i32.eqz (local.tee $block (call $try_to_allocate (local.get $size))))
    (then (call $fail (global.get $no_memory))))
  (local.get $block))

;; Overwrites only the block's first word.
(func $release (param $block i32) (param $size i32)
  (local $list i32)
  (local.set $list (i32.shl (call $bits_of_block (local.get $size)) (i32.const 2)))
  (i32.store (local.get $block) (i32.load offset=FREE_LISTS (local.get $list)))
  (i32.store offset=FREE_LISTS (local.get $list) (local.get $block)))
