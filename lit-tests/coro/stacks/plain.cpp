// A program without coroutines gets neither a frame filter nor a provider,
// which would slow its backtraces and its steps.
// RUN: %compile -O0 %s -o %t && %console --stop leaf %s %t

void leaf() {}
int recurse(int depth) { return depth ? recurse(depth - 1) + 1 : (leaf(), 0); }
int main() { return recurse(1000); }

// GDB-COMMAND: info frame-filter
// GDB: 100 No awaiters
// LLDB-COMMAND: target frame-provider list
// LLDB: no frame providers
// COMMAND: coro-next
// CHECK: no coroutine is running here; use `next`
