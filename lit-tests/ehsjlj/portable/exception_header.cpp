// Crash reporters read the header that the Itanium ABI puts before a thrown
// object, and find it from the object or from the list of caught exceptions.
// RUN: %portable --driver-mode=g++ -O2 %s -o %t.wasm && %wasi %t.wasm | FileCheck %s
// CHECK: float, 1 handler, object 2.5, then int, then the end
// CHECK-NEXT: not yet thrown: char
// CHECK-NEXT: thrown again: char
#include <cstdio>
#include <exception>
#include <typeinfo>
#include <unwind.h>

struct Header {
  const std::type_info *type;
  void (*destructor)(void *), (*unexpected)(), (*terminate)();
  Header *next;
  int handler_count, switch_value;
  void *action, *language_data, *landing_pad, *adjusted;
  size_t references;
  _Unwind_Exception unwind;
};
struct Globals {
  Header *caught;
};
extern "C" Globals *__cxa_get_globals() noexcept;

static const char *name(const Header *header) {
  return !header                          ? "the end"
         : header->type == &typeid(float) ? "float"
         : header->type == &typeid(int)   ? "int"
         : header->type == &typeid(char)  ? "char"
                                          : "garbage";
}

int main() {
  try {
    throw 1;
  } catch (int) {
    try {
      throw 2.5f;
    } catch (float &thrown) {
      Header *header = __cxa_get_globals()->caught;
      const bool is_there = header + 1 == (void *)&thrown;
      printf("%s, %d handler, object %g, then %s, then %s\n", name(header),
             header->handler_count, is_there ? *(float *)header->adjusted : 0,
             name(header->next), name(header->next->next));
    }
  }
  std::exception_ptr pointer = std::make_exception_ptr('c');
  printf("not yet thrown: %s\n", name(*(Header **)&pointer - 1));
  try {
    std::rethrow_exception(pointer);
  } catch (...) {
    printf("thrown again: %s\n", name(__cxa_get_globals()->caught));
  }
}
