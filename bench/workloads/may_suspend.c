// Makes a program's indirect calls able to suspend, though none does. These are
// the types of Lua's C functions, and of destructors and deleters.
#include <wasmlower/fiber.h>

__attribute__((import_module("env"),
               import_name("wait"))) WASMLOWER_SUSPENDPOINT int
wait_for_host(void *);

static int with_result(void *state) { return wait_for_host(state); }
static void without_result(void *state) { wait_for_host(state); }

__attribute__((used, retain)) void *const may_suspend[] = {with_result,
                                                           without_result};
