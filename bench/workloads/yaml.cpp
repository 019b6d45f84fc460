// Parses and prints a document with yaml-cpp.
#include "bench.h"
#include <yaml-cpp/yaml.h>

static std::string make() {
  std::string text = "title: An inventory of some length\nshelves:\n";
  for (int i = 0; i < 8; i++) {
    text += "  - name: shelf number " + std::to_string(i) + "\n";
    text += "    sizes: [1, 2, 3]\n    owner: {name: 'stores', floor: 4}\n";
  }
  return text;
}

unsigned bench(int, int size) {
  const std::string text = make();
  unsigned sum = 0;
  for (int i = 0; i < size; i++) {
    const YAML::Node document = YAML::Load(text);
    sum = sum * 31 + YAML::Dump(document).size();
    sum += document["shelves"][i % 8]["sizes"][i % 3].as<unsigned>();
  }
  return sum;
}
