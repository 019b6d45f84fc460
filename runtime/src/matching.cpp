// Finds the clause of a landing pad, or the handler list, that matches an
// exception.
#include "exception.h"

#include <algorithm>
#include <exception>
#include <span>

using namespace wasmlower;

namespace wasmlower {
// The virtual table that libc++abi gives every `type_info`.
struct Matcher : std::type_info {
  virtual void unused_first() const;
  virtual void unused_second() const;
  virtual bool can_catch(const std::type_info *thrown, void *&adjusted) const;
};
} // namespace wasmlower

namespace {

// The selector of an exception that a specification forbids.
constexpr int VIOLATION = -1;

// An exception specification of n types is the word 2n + 1, followed by the
// types. Every other clause is even.
bool is_specification(uintptr_t clause) { return clause & 1; }

std::span<const uintptr_t> allowed_by(const uintptr_t *specification) {
  return {specification + 1, *specification >> 1};
}

const std::type_info *as_type(uintptr_t word) {
  return reinterpret_cast<const std::type_info *>(word);
}

bool allows(const uintptr_t *specification, Exception *exception) {
  return std::ranges::any_of(allowed_by(specification), [&](uintptr_t type) {
    void *adjusted;
    return exception->is_caught_as(as_type(type), adjusted);
  });
}

// Whether `handled` catches the exception. If so, sets `thrown->adjusted`. This
// reuses the result of find_handler if that matched the same type.
bool is_caught_as(Throw *thrown, const std::type_info *handled) {
  if (!handled || handled != thrown->awaited_as)
    return thrown->exception->is_caught_as(handled, thrown->adjusted);
  thrown->adjusted = thrown->awaited_object;
  return true;
}

// Whether the exception matches a clause. If so, sets its selector. `table`
// holds a count of words, followed by the clauses.
bool choose_clause(Throw *thrown, const uintptr_t *table) {
  const uintptr_t *end = table + 1 + *table;
  for (const uintptr_t *clause = table + 1; clause != end; clause++) {
    if (!is_specification(*clause)) {
      thrown->selector = static_cast<int>(*clause);
      if (is_caught_as(thrown, as_type(*clause)))
        return true;
    } else if (allows(clause, thrown->exception)) {
      clause += allowed_by(clause).size();
    } else {
      thrown->selector = VIOLATION;
      thrown->violated = clause;
      return true;
    }
  }
  return false;
}

} // namespace

bool Exception::is_caught_as(const std::type_info *handled, void *&adjusted) {
  // can_catch may change its argument even if the match fails, so it gets a
  // copy.
  void *candidate = object();
  if (handled &&
      !static_cast<const Matcher *>(handled)->can_catch(type(), candidate))
    return false;
  adjusted = candidate;
  return true;
}

int wasmlower::find_handler(Flight *flight, uintptr_t active) {
  Throw *thrown = as_throw(flight);
  const void *inner = reinterpret_cast<const char *>(__stack_pointer) - 1;
  while (active & HAS_SETJMP_OR_LIST) {
    const Handlers *handlers = handlers_in(active, inner);
    if (!handlers)
      break;
    // An earlier search matched this list or an outer one, which has a higher
    // address. The function that owns it is still on the stack.
    if (thrown->awaited_by >= handlers)
      return true;
    for (uintptr_t type : std::span(handlers->types + 1, *handlers->types))
      if (thrown->exception->is_caught_as(as_type(type),
                                          thrown->awaited_object)) {
        thrown->awaited_by = handlers;
        thrown->awaited_as = as_type(type);
        return true;
      }
    active = handlers->outer_active;
    inner = handlers;
  }
  return false;
}

extern "C" Flight *ABI(catch)(const uintptr_t *table) {
  // The matching code is lowered, so its checks must not see this unwind.
  // catch_any clears it.
  Flight *flight = ABI(catch_any)();
  if (!flight || choose_clause(as_throw(flight), table))
    return flight;
  ABI(unwinding) = reinterpret_cast<uintptr_t>(flight);
  return nullptr;
}

extern "C" void __cxa_call_unexpected(void *flight) {
  const uintptr_t *specification = as_throw(flight)->violated;
  __cxa_begin_catch(flight);
  struct Handling {
    ~Handling() { __cxa_end_catch(); }
  } handling;

  try {
    std::unexpected();
  } catch (...) {
    if (allows(specification, current_exception()))
      throw;
  }
  try {
    throw std::bad_exception();
  } catch (...) {
    if (allows(specification, current_exception()))
      throw;
  }
  std::terminate();
}
