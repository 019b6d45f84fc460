; RUN: not %opt -passes='fiber-suspend-split<fast>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN
; UNKNOWN: error: {{.*}} fiber-suspend-split: unknown parameter `fast`; use split, reload,

; RUN: not %opt -passes='fiber-suspend-split<split;reload>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=TWO
; TWO: `split` cannot be combined with `reload`; remove one of them

; RUN: not %opt -passes=fiber-suspend-split -wasmlower-fiber=on -disable-output %s 2>&1 | FileCheck %s --check-prefix=OPTION
; OPTION: unknown value `on` for -wasmlower-fiber; use one of marked, all, off
