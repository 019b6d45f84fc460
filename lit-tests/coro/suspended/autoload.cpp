// gdb loads the script along with a program that coroutines.cfg has compiled.
// RUN: %support
// DEFINE: %{tree} = "%t.dir/a tree"
// DEFINE: %{script} = %{tree}/share/wasmlower/coro_frame.py
// RUN: rm -rf %t.dir && mkdir -p %{tree}/share/wasmlower && ln -s %tree/lib %tree/include %{tree}
// RUN: cd %tree/share/wasmlower && cp -r *.cfg *.h coro_frame.py wasmlower_coro %{tree}/share/wasmlower
// RUN: clang++ -std=c++20 -O2 --config=%{tree}/share/wasmlower/coroutines.cfg -I%S/Inputs \
// RUN:   -I%S/../run/Inputs %s %t.support.o -Wl,--gc-sections -o %t
// DEFINE: %{run} = -nx -batch -ex 'break probe_at' -ex run -ex 'coro-locals parked' %t 2>&1
// DEFINE: %{trust} = -iex 'add-auto-load-safe-path %t.dir'
// DEFINE: %{check} = FileCheck %s --implicit-check-not=Traceback --implicit-check-not=note:

// RUN: gdb %{trust} %{run} | %{check} --implicit-check-not=auto-load
// CHECK: {{^}}id = 7

// A second load registers nothing again.
// RUN: gdb %{trust} -ex 'python import wasmlower_coro.in_gdb as ours; ours.register = None' \
// RUN:   -x %{script} %{run} | %{check}
// RUN: lldb -x -b -o 'settings set target.disable-aslr false' \
// RUN:   -o 'command script import %{script}' -o 'script wasmlower_coro.in_lldb.register = None' \
// RUN:   -o 'command script import %{script}' -o 'b probe_at' -o run -o 'coro-locals parked' %t \
// RUN:   2>&1 | %{check}

// RUN: gdb %{trust} -x %tree/share/wasmlower/coro_frame.py %{run} \
// RUN:   | FileCheck %s --check-prefix=OTHER
// OTHER: note: {{.*}}coro_frame.py is not used, as the one in {{.*}}a tree
// OTHER: {{^}}id = 7

// Outside the safe path, or without the script, gdb warns and goes on.
// RUN: not gdb %{run} | %{check} --check-prefixes=DECLINED,WITHOUT
// RUN: rm %{script} && not gdb %{trust} %{run} | %{check} --check-prefixes=MISSING,WITHOUT
// DECLINED: auto-loading has been declined
// MISSING:  Missing auto-load script
// WITHOUT:  Breakpoint 1, probe_at
// WITHOUT:  Undefined command: "coro-locals"

// With only the plugin, an object names no script.
// RUN: %build -O2 %s -o %t && llvm-readelf -S %t | not grep debug_gdb_scripts

#include "tasks.h"

void *volatile parked;

Task waits(int id) {
  co_await Park{parked};
  co_return id;
}

int main() {
  Task task = waits(in(7));
  touch(&task);
  task.run();
  probe();
}
