// `std::terminate` and the other handlers that a program may replace.
// libc++abi's versions would ask its own unwinder for the current exception.
#include "exception.h"

#include <exception>
#include <new>

using namespace wasmlower;

namespace {

using Handler = void (*)();

// Null stands for the default.
std::atomic<Handler> on_terminate, on_unexpected, on_no_memory;

[[noreturn, gnu::noinline]] void abort_with(const char *text) {
  const char *const message[] = {text, nullptr};
  ABI(report)(message);
  ABI(abort)();
}

void describe_and_abort() {
  Exception *exception = current_exception();
  if (!exception)
    abort_with("terminating");
  void *base;
  const bool is_standard =
      exception->is_caught_as(&typeid(std::exception), base);
  const char *what =
      is_standard ? static_cast<std::exception *>(base)->what() : nullptr;
  const ThrowSite *site = exception->site;
  // The message ends at the first null.
  const char *const message[] = {
      "terminating due to an uncaught exception of type ",
      site && site->type ? site->type : exception->type()->name(),
      what ? ": " : nullptr, what, nullptr};
  ABI(report)(message);
  if (site) {
    const char *const origin[] = {"it was thrown in ", site->place, nullptr};
    ABI(report)(origin);
  }
  if (exception->library_caller) {
    const char *const caller[] = {"the C++ library was called from ",
                                  exception->library_caller, nullptr};
    ABI(report)(caller);
  }
  ABI(abort)();
}

Handler or_else(Handler chosen, Handler standard) {
  return chosen ? chosen : standard;
}

} // namespace

namespace std {

Handler get_terminate() noexcept {
  return or_else(on_terminate, describe_and_abort);
}

Handler set_terminate(Handler handler) noexcept {
  return or_else(on_terminate.exchange(handler), describe_and_abort);
}

void terminate() noexcept {
  open_export();
  try {
    get_terminate()();
  } catch (...) {
    abort_with("the terminate handler threw");
  }
  abort_with("the terminate handler returned");
}

Handler get_unexpected() noexcept { return or_else(on_unexpected, terminate); }

Handler set_unexpected(Handler handler) noexcept {
  return or_else(on_unexpected.exchange(handler), terminate);
}

void unexpected() {
  get_unexpected()();
  terminate();
}

Handler get_new_handler() noexcept { return on_no_memory; }

Handler set_new_handler(Handler handler) noexcept {
  return on_no_memory.exchange(handler);
}

} // namespace std
