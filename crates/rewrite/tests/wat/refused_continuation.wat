;; Pass: emit
(module
  (tag $yield)
  (func $yields suspend $yield))
;; Becomes:
;; error: in `yields`: stack switching support is not enabled (at offset 0x1c)
