;; Pass: emit
(module (func) (@custom "linking" "\02"))
;; Becomes:
;; error: its relocations would not describe the new code; link it without --emit-relocs
