#include <string>

int cleanups;

int parse(const char *text) {
  struct Work {
    ~Work() { cleanups++; }
  } work;
  return std::stoi(text);
}
