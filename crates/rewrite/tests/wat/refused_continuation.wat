;; Pass: emit
(module
  (tag $yield)
  (func $yields suspend $yield))
;; Becomes:
;; error: it uses a proposal for Wasm that cannot be rewritten: in `yields`: stack switching support is not enabled (at offset 0x1c)
