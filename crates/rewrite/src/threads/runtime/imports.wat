;; The runtime that `--lower-threads` adds to a module. The files of this directory make one module, which
;; ../embed.rs copies into the program's. A comment of the form `;; NAME = NUMBER` defines a constant.

(import "wasi_snapshot_preview1" "clock_time_get" (func $host_clock (param i32 i64 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_fdstat_get" (func $host_describe (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_fdstat_set_flags" (func $host_set_flags (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_write" (func $host_write (param i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "poll_oneoff" (func $host_poll (param i32 i32 i32 i32) (result i32)))

;; The pass writes these for each program.
(import "program" "resume_function" (func $resume_function (param i32)))
(import "program" "run_thread" (func $run_thread (param i32 i32)))
(import "program" "save_globals" (func $save_globals (param i32)))
(import "program" "load_globals" (func $load_globals (param i32)))
;; Takes an address, a place in the table of texts, and a size.
(import "program" "copy_text" (func $copy_text (param i32 i32 i32)))
;; The program may have a global that it tests after its calls anyway. This sets that, and returns the old value.
(import "program" "exchange_flag" (func $exchange_flag (param i32) (result i32)))
(import "program" "size_of_globals" (global $size_of_globals i32))
(import "program" "most_pages" (global $most_pages i32))
;; The number of the text that names the first function which can be resumed.
(import "program" "first_name" (global $first_name i32))

;; Each of these is the number of the text that is its name.
(import "text" "wasmlower: " (global $prefix i32))
(import "text" "\n" (global $newline i32))
(import "text" "no memory is left for the state of the threads" (global $no_memory i32))
(import "text" "the host has grown the memory, which lowered threads do not allow" (global $host_has_grown i32))
(import "text" "the host cannot tell the time or sleep, which a wait with a timeout needs" (global $no_clock i32))
(import "text" "a trap has ended a thread, so the module cannot go on" (global $has_trapped i32))
(import "text" "the host may call only the main thread, but another has called the host, or has trapped"
  (global $not_on_main i32))
(import "text" "deadlock: every thread waits, and none has a timeout" (global $deadlock i32))
(import "text" "\n  the main thread" (global $main_thread i32))
(import "text" "\n  thread " (global $other_thread i32))
(import "text" " waits on address 0x" (global $waits_on i32))
(import "text" "\n    in " (global $in i32))
(import "text" "\n    ..." (global $and_so_on i32))
