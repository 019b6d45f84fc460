// For library.js.
#include <exception>

extern "C" const char *__wasmlower_describe_exception() {
  try {
    throw;
  } catch (const std::exception &error) {
    return error.what();
  } catch (...) {
    return "a C++ exception";
  }
}
