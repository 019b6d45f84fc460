// A plain backtrace has the awaiters, and expressions can be evaluated in them.
// RUN: %support
// RUN: %build -O2 %s -o %t && %console --core %s %t

#include "shop.h"

// COMMAND: bt
// CHECK: #1{{.*}} {{(.*`)?}}charge
// GDB-NEXT: {{^ +}}[awaiter 1] shop::Till::sell (this=0x{{.*}}, id=20, where=...) at {{.*}}shop.h:29
// GDB-NEXT: {{^ +}}[awaiter 2] visit (id=30) at {{.*}}shop.h:40
// CHECK-NEXT: #2{{.*}}resume
// CHECK-NEXT: #3{{.*}}drain
// CHECK: main
// LLDB: [the awaiters of charge(int)]
// LLDB-NEXT: [awaiter 1] shop::Till::sell(this=0x{{.*}}, id=20, where=@0x{{.*}}) at shop.h:29
// LLDB-NEXT: [awaiter 2] visit(id=30) is the next frame
// LLDB-NEXT: visit({{.*}} at shop.h:40
// CHECK-NOT: awaiter

// GDB-COMMAND: bt -full 2
// GDB: fee = 7
// GDB: [awaiter 1]
// GDB-NEXT: total = 22
// GDB-NEXT: dead = <optimized out>
// GDB-NEXT: sizes = {4, 5, 6}
// GDB-NEXT: [awaiter 2]
// GDB-NEXT: till = {stock = 50}

// LLDB-COMMAND: script lldb.thread.SetSelectedFrame(lldb.thread.num_frames - 3) and None
// LLDB-COMMAND: frame variable
// LLDB-DAG: (int) id = 20
// LLDB-DAG: (int) total = 22
// LLDB-DAG: dead = "<optimized out>"
// LLDB-COMMAND: p total+stock
// LLDB-COMMAND: frame variable where.y sizes[1]
// LLDB: (int) 72
// LLDB: where.y = 9
// LLDB-NEXT: = 5
// LLDB-COMMAND: up 2
// LLDB-COMMAND: p id
// LLDB: (int) 30
// lldb's own evaluator has no value for a local, but takes no global for it.
// LLDB-COMMAND: expression door.x + constant
// LLDB: couldn't get the value of variable

// The running coroutine has a `total`, a `stock` and a `fee` of its own.
// COMMAND: f 1
// COMMAND: coro-print 1 total * 1000 + id
// CHECK: {{^}}22020
// COMMAND: coro-print 1 stock * rate + ::rate
// CHECK: {{^}}1150
// COMMAND: coro-print 1 ::rate + ::shop::rate
// CHECK: {{^}}1003
// COMMAND: coro-print 1 where.x * sizes[2] + sizeof sizes
// CHECK: {{^}}60
// COMMAND: coro-print 2 -constant * door.y
// CHECK: {{^}}-693
// COMMAND: coro-print 1 fee
// GDB-NEXT: `shop::Till::sell` has no variable `fee` here
// LLDB: undeclared identifier 'fee'
// COMMAND: coro-print 1 dead + 1
// CHECK: `dead` has been optimized out
// COMMAND: coro-print 1 total = 0
// CHECK: cannot be changed
// COMMAND: coro-print 3 id
// CHECK: has no awaiter 3
// COMMAND: coro-print (__promise.parent . _M_fr_ptr) id + 1
// CHECK: {{^}}21

// The other commands take no awaiter for a running coroutine.
// COMMAND: coro-list
// CHECK: {{^}}2 suspended coroutines in all
// CHECK-NOT: note
