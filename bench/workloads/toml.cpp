// Parses and prints a document with toml++. Mode 0: it is valid. Mode 1: a
// value near its start is malformed, and the error is caught.
#include "bench.h"
#include <sstream>
#include <toml++/toml.h>

static std::string make(bool broken) {
  std::string text = "title = \"An inventory of some length\"\n";
  for (int i = 0; i < 8; i++) {
    text += "[[shelf]]\nname = \"shelf number " + std::to_string(i) + "\"\n";
    text += broken && i == 1 ? "sizes = [1, 2,, 3]\n" : "sizes = [1, 2, 3]\n";
    text += "checked = 2024-03-01\nowner = { name = 'stores', floor = 4 }\n";
  }
  return text;
}

static unsigned one(const std::string &text) {
  try {
    std::ostringstream output;
    output << toml::parse(text);
    return output.str().size();
  } catch (const toml::parse_error &error) {
    return error.source().begin.line;
  }
}

unsigned bench(int mode, int size) {
  const std::string text = make(mode);
  unsigned sum = 0;
  for (int i = 0; i < size; i++)
    sum = sum * 31 + one(text);
  return sum;
}
