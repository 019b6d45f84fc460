// Prints "caught", if libc++ can throw.
#include <iostream>
#include <string>
int main() {
  try {
    return std::stoi("x");
  } catch (const std::invalid_argument &) {
    std::cout << "caught\n";
  }
}
