// The debuggers' own commands do what they do without the script, among
// awaiters too.
// RUN: %support
// RUN: %build -O2 %s -o %t
// RUN: %python %S/Inputs/unchanged.py %t bt up up 'f 4' 'f 0' finish bt next \
// RUN:   'bt 2' up down step bt finish next next bt next next bt finish bt \
// RUN:   | FileCheck %s

#include "shop.h"

// CHECK: gdb: {{[3-9]}} with awaiters
// CHECK: lldb: {{[3-9]}} with awaiters
