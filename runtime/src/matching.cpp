// Which clause of a landing pad an exception meets.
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

// A specification is an odd word that counts the allowed types, and then those.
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

// Whether the exception meets a clause. `table` is a count of words, and the
// clauses in them.
bool choose_clause(Throw *thrown, const uintptr_t *table) {
  const uintptr_t *end = table + 1 + *table;
  for (const uintptr_t *clause = table + 1; clause != end; clause++) {
    if (!is_specification(*clause)) {
      thrown->selector = static_cast<int>(*clause);
      if (thrown->exception->is_caught_as(as_type(*clause), thrown->adjusted))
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
  // A failed match may change it too.
  void *candidate = object();
  if (handled &&
      !static_cast<const Matcher *>(handled)->can_catch(type, candidate))
    return false;
  adjusted = candidate;
  return true;
}

extern "C" Flight *ABI(catch)(const uintptr_t *table) {
  // The unwind must pause, or else the checks in the matching would see it.
  Flight *flight = ABI(catch_any)();
  if (!flight || choose_clause(static_cast<Throw *>(flight), table))
    return flight;
  ABI(unwinding) = reinterpret_cast<uintptr_t>(flight);
  return nullptr;
}

extern "C" void __cxa_call_unexpected(void *flight) {
  const uintptr_t *specification = static_cast<Throw *>(flight)->violated;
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
