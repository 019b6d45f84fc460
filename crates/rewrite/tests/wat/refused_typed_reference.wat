;; Pass: suspend
(module
  (type $cell (struct (field i32)))
  (import "host" "" (func $wait))
  (func $holds (result i32) (struct.new_default $cell) call $wait struct.get $cell 0))
;; Becomes:
;; error: a switch cannot pass through `holds`, which holds or returns a typed reference of Wasm's GC
