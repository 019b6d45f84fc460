// An IDE's call stack has the awaiters, and selecting one shows its variables.
// RUN: %support
// RUN: %build -O2 %s -o %t
// DEFINE: %{watches} = total 'stock * rate + where.y' fee dead
// RUN: %ide lldb %t %{watches} | FileCheck %s --check-prefixes=CHECK,LLDB
// RUN: %if gdb-dap %{ %ide gdb %t %{watches} | FileCheck %s %}

#include "shop.h"

// CHECK: frame {{.*}}charge{{.*}} at shop.h:15
// CHECK-DAG: frame [awaiter 1] shop::Till::sell{{.*}} at shop.h:29
// CHECK-DAG: frame [awaiter 2] visit{{.*}} at shop.h:40
// CHECK-DAG: frame main at
// CHECK-DAG: {{^}}  id = 20
// CHECK-DAG: {{^}}  total = 22
// CHECK-DAG: {{^}}  dead = {{.*}}optimized out
// CHECK: watch total = 22
// CHECK-NEXT: watch stock * rate + where.y = 159
// CHECK-NEXT: watch fee = refused
// CHECK-NEXT: watch dead = {{refused|.*optimized out}}
// CHECK-NEXT: console: {{.*}} 20{{$}}

// CHECK: in the second awaiter
// CHECK: {{^}}  constant = 77
// CHECK: console: {{.*}} 30{{$}}

// CHECK: in the running coroutine
// CHECK: watch id = 10
// CHECK-NEXT: console: {{.*}} 10{{$}}

// CHECK: after coro-next
// CHECK-NEXT: frame {{.*}}sell{{.*}} at shop.h:30
// CHECK: frame [awaiter 1] visit

// LLDB: after a pause, watchpoints: 0
