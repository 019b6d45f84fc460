#include <stdexcept>
#include <string>

// Returns whether the text is a number. std::stoi throws if it is not.
extern "C" bool parse_number(const char *text, size_t size, int *number) {
  try {
    *number = std::stoi(std::string(text, size));
    return true;
  } catch (const std::logic_error &) {
    return false;
  }
}
