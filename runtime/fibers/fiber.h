// What the files of the fiber runtime share, with each other and with the code
// that wasmlower-ld adds. crates/rewrite/src/suspend/mod.rs explains the
// design.
//
// The linker leaves alone each function whose name has the prefix below, and
// each that uses the global `frame`. Such a function must keep nothing on the
// stack across a switch, so none of them takes the address of a local.
#pragma once

#include "../src/abi.h"

#include <stdbool.h>
#include <stddef.h>

#define FIBERS(name) __wasmlower_fibers_##name
// For what only the linker's code refers to.
#define FOR_LINKER __attribute__((used))

#ifdef _REENTRANT
#define THREAD_LOCAL _Thread_local
#else
#define THREAD_LOCAL
#endif

// A function that calls no other may use 128 bytes below the stack pointer.
enum { RED_ZONE = 128, STACK_ALIGNMENT = 16 };

// Enough for longjmps above, between and below two arrays.
enum { UNLENT_PARTS = 3 };

// The addresses from `low` up to `high`.
struct Bounds {
  char *low, *high;
};

// Data that overwrites an old record is unlikely to hold the first of these.
enum State { RUNNING = 0x7c5e19d3, SUSPENDED = 1, WAITS_FOR_HOST, FINISHED };

// A fiber's stack has this at its top. The saved frames grow up from the
// bottom, and the stack pointer comes down towards them.
typedef struct __attribute__((aligned(16))) wasmlower_fiber {
  // Depends on the address, so that a search of memory can find a fiber. It
  // also covers the fields that the search goes by, since a later stack in the
  // same memory may have overwritten only a part of an old record.
  uintptr_t seal;
  enum State state;
  char *bottom, *frames_end;
  // The whole stack. A call from the host may run on only a part of it.
  struct Bounds stack;
  // The lowest that the stack pointer has been, and the highest that the saved
  // frames have reached.
  char *deepest, *frames_peak;
  // A copy of the word below `bottom`, which changes with each suspend. The two
  // differ if the stack has overflowed, or was copied only in part, or freed.
  uint32_t guard;
  // Runs the fiber's function. Null once it has started.
  void (*start)(struct wasmlower_fiber *);
  // Tells the context that saved this suspension from earlier ones.
  unsigned ticket;
  // Another fiber's stack may lie in one of this fiber's frames. None lay in
  // these parts when the program had made so many fibers.
  struct Bounds unlent[UNLENT_PARTS];
  unsigned fibers_seen;

  // These hold only while it is not running.
  uintptr_t stack_pointer, handlers;
  // The innermost saved frame, if that lies just below the stack pointer.
  char *newest_frame;
  struct ExceptionGlobals exceptions;
  int last_serial;
} Fiber;

// A saved frame begins with the number of its call and its live values, and
// ends with this.
struct FrameEnd {
  uint32_t size, function;
};

static inline struct FrameEnd frame_before(const char *end) {
  return ((const struct FrameEnd *)end)[-1];
}

// Which of the host's functions is running, as far as a switch is concerned.
enum Import {
  NO_IMPORT,
  PLAIN_IMPORT,
  // It is marked as a suspend point.
  MAY_WAIT,
  // So is this one, but the host's frames lie between it and the export.
  CANNOT_WAIT,
  // The host has called through the table, while no other call was running.
  OUTERMOST_GATE,
};

// One call of an export. It runs as a fiber, so that it can be switched from.
typedef struct Call {
  Fiber fiber;
  // What to restore on the way back to the host.
  struct Call *outer_call;
  Fiber *outer;
  uintptr_t outer_stack_pointer, outer_limit;
  enum Import outer_import;
  // Its stack, if that came from `malloc`.
  void *own_stack;
  // Whether the host has asked it to wait, once the import returns.
  bool will_wait;
  // While the call waits for the host: the fiber that called the import, and
  // the type that the import returns.
  Fiber *waiting;
  int awaited_type;
} Call;

// 0 in ordinary code. During a suspend, the address below which the next frame
// is saved. On entry to a function that is being resumed, its saved frame.
extern volatile PER_THREAD uintptr_t FIBERS(frame);
// `unwinding` has this value during a suspend, so that one test finds both.
enum { SUSPENDING = 2 };

// When the stack pointer goes below this, the added code calls `go_deeper`.
extern volatile PER_THREAD uintptr_t FIBERS(limit);

// What the last call returned, for the frame that is resumed next.
extern volatile PER_THREAD int32_t FIBERS(result_i32);
extern volatile PER_THREAD int64_t FIBERS(result_i64);
extern volatile PER_THREAD float FIBERS(result_f32);
extern volatile PER_THREAD double FIBERS(result_f64);

// The rest is in memory, which engines reach faster than a global. The linker
// lowers the threads of a program with fibers, and none is preempted in here.
// So what they share needs no lock.

// Null outside any export that may switch.
extern THREAD_LOCAL Fiber *FIBERS(current);
extern THREAD_LOCAL Call *FIBERS(call);
extern THREAD_LOCAL enum Import FIBERS(import);
// How many fibers the program has made.
extern unsigned FIBERS(made);
// What runs after the suspend that is in progress. Null stands for the host.
extern Fiber *FIBERS(next);
// The values that `unwinding` and the switch's result are to have there.
extern uintptr_t FIBERS(next_unwinding), FIBERS(next_result);

extern PER_THREAD int ABI(last_serial);

__attribute__((noreturn)) void FIBERS(fail)(const char *message);

// Makes the record of a fiber, which takes `size` bytes at the top of a stack.
Fiber *FIBERS(create)(char *bottom, char *top, size_t size);

// Runs fibers until `call` has finished or waits for the host.
void FIBERS(schedule)(Call *call);

// Begins a call on the rest of the stack that the host has called on.
Call *FIBERS(begin_call_here)(size_t size);
// One end of the stack that the host calls on, outside any fiber. To return
// both would take stack.
char *FIBERS(outer_stack)(bool is_high);
// The host calls on this one while a call that waits has the main stack. It is
// null until a call may do so.
extern struct Bounds FIBERS(spare_stack);

void FIBERS(enter_call)(Call *call, Fiber *first);
// Goes back to what ran before the innermost call. That has returned, or waits,
// or else a trap has ended it. The caller restores the stack pointer.
void FIBERS(leave_call)(void);

__attribute__((noreturn)) void FIBERS(refuse_host)(void);

static inline uintptr_t seal_of(const Fiber *fiber) {
  return ((uintptr_t)fiber ^ 0xf1be55edu) + (uintptr_t)fiber->bottom +
         fiber->last_serial;
}

static inline bool is_within(struct Bounds stack, uintptr_t pointer) {
  return (uintptr_t)stack.low < pointer && pointer <= (uintptr_t)stack.high;
}

static inline struct Bounds main_stack(void) {
  return (struct Bounds){__stack_low, __stack_high};
}

static inline Fiber *current_fiber(void) {
  Fiber *const fiber = FIBERS(current);
  if (!fiber || FIBERS(import))
    FIBERS(refuse_host)();
  return fiber;
}

// Starts a suspend. The caller must return at once.
__attribute__((always_inline)) static inline void suspend_for(Fiber *next,
                                                              void *result) {
  FIBERS(next_result) = (uintptr_t)result;
  FIBERS(next) = next;
  FIBERS(frame) = __stack_pointer;
  ABI(unwinding) = SUSPENDING;
}
