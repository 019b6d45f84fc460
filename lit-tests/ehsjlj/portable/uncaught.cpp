// Nothing runs on after an unwind that nothing handles.
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not='ran on' --check-prefix
// DEFINE: %{all} = \
// DEFINE:   not %wasi %t.wasm main %{check}=WHAT && \
// DEFINE:   not %wasi %t.wasm other-type %{check}=INT && \
// DEFINE:   not %wasi %t.wasm noexcept %{check}=INT && \
// DEFINE:   not %wasi %t.wasm destructor %{check}=INT && \
// DEFINE:   not %wasi %t.wasm rethrow %{check}=NONE && \
// DEFINE:   not %wasi %t.wasm handler %{check}=HANDLER && \
// DEFINE:   not %wasi %t.wasm handler-returns %{check}=RETURNS && \
// DEFINE:   not %wasi %t.wasm handler-throws %{check}=THROWS && \
// DEFINE:   %wasi %t.wasm handler-jumps %{check}=JUMPS && \
// DEFINE:   not %wasi %t.wasm exit %{check}=EXIT && \
// DEFINE:   not %wasi %t.wasm stray %{check}=STRAY && \
// DEFINE:   not %wasi %t.wasm stray-past-setjmp %{check}=STRAY && \
// DEFINE:   not %wasi %t.wasm stray-in-same-frame %{check}=STRAY && \
// DEFINE:   not %wasi %t.wasm unreachable %{check}=PANIC
// RUN: %portable --driver-mode=g++ -w %s -o %t.wasm && %{all}
// RUN: %portable --driver-mode=g++ -w -O2 %s -o %t.wasm && %{all}
//
// RUN: %portable --driver-mode=g++ -w -O2 -DEARLY=fail %s -o %t.wasm
// RUN: not %wasi %t.wasm %{check}=INT
// RUN: %portable --driver-mode=g++ -w -O2 -DEARLY=stray %s -o %t.wasm
// RUN: not %wasi %t.wasm %{check}=STRAY
//
// Only the linker knows these exports.
// RUN: %portable --driver-mode=g++ -w -O2 -mexec-model=reactor -Wl,--export=fail,--export=stray %s -o %t.wasm
// RUN: not %wasi --invoke fail %t.wasm %{check}=INT
// RUN: not %wasi --invoke stray %t.wasm %{check}=STRAY
//
// WHAT: wasmlower: terminating due to an uncaught exception of type std::runtime_error: disk full
// INT: wasmlower: terminating due to an uncaught exception of type int{{$}}
// NONE: wasmlower: terminating{{$}}
// HANDLER: the handler sees 1
// RETURNS: wasmlower: the terminate handler returned
// THROWS: wasmlower: the terminate handler threw
// JUMPS: recovered
// EXIT: wasmlower: an exception cannot pass through `exit`
// PANIC: panic
// STRAY: wasmlower: longjmp found no running function that set its jmp_buf
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string_view>

static jmp_buf stale, live;

static void say(const char *text) { fprintf(stderr, "%s\n", text); }

[[gnu::noinline]] static void set_and_return() {
  if (!setjmp(stale))
    fflush(stdout);
}

extern "C" [[gnu::noinline]] void fail() { throw 1; }

extern "C" [[gnu::noinline]] void stray() {
  set_and_return();
  longjmp(stale, 1);
}

#ifdef EARLY
const int early = (EARLY(), say("ran on"), 0);
#endif

struct Failing {
  ~Failing() noexcept(false) { fail(); }
};

static void report_current() {
  try {
    throw;
  } catch (int code) {
    fprintf(stderr, "the handler sees %d\n", code);
  }
  _Exit(3);
}

static void catching(void (*action)()) {
  try {
    action();
  } catch (...) {
  }
}

static void run(std::string_view name) {
  if (name == "main")
    throw std::runtime_error("disk full");
  if (name == "rethrow")
    throw;
  if (name == "noexcept")
    catching([]() noexcept { fail(); });
  if (name == "destructor")
    catching([] { Failing(), throw 'c'; });
  if (name == "exit")
    catching([] { atexit(fail), exit(0); });
  if (name == "stray")
    stray();
  if (name == "handler")
    std::set_terminate(report_current);
  if (name == "handler-returns")
    std::set_terminate([] {});
  if (name == "handler-throws")
    std::set_terminate(fail);
  if (name == "handler-jumps")
    std::set_terminate([] { longjmp(live, 1); });
  if (name.substr(0, 7) == "handler")
    fail();
}

[[gnu::noinline]] static void with_setjmp(void (*action)(),
                                          jmp_buf buffer = live) {
  if (!setjmp(buffer))
    action();
}

int main(int, char **arguments) {
  const std::string_view name = arguments[1];
  if (name == "other-type") {
    []() __attribute__((noinline)) {
      try {
        fail();
      } catch (char) {
      }
    }();
  } else if (name == "stray-past-setjmp") {
    with_setjmp(stray);
  } else if (name == "stray-in-same-frame") {
    with_setjmp([] { fflush(stdout); }, stale);
    with_setjmp([] { longjmp(stale, 1); });
  } else if (name == "unreachable") {
    void (*volatile panic)() = [] { say("panic"), __builtin_unreachable(); };
    panic();
  } else if (name == "handler-jumps") {
    with_setjmp([] { run("handler-jumps"); });
    return say("recovered"), 0;
  } else {
    run(name);
  }
  say("ran on");
}
