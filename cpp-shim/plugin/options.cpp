// Command-line options: ours and LLVM's own are read alike, by name.
#include "host.h"

#include "llvm/Support/CommandLine.h"

using namespace llvm;

template <typename Option> static Option *find(rust::Str Name) {
  return static_cast<Option *>(
      cl::getRegisteredOptions().lookup(wasmlower::toRef(Name)));
}

void wasmlower::registerOption(rust::Str Name, rust::Str Help, bool IsSwitch) {
  // A second copy of the plugin shares the options of the first.
  if (find<cl::Option>(Name))
    return;
  // Options live as long as the process.
  if (IsSwitch)
    new cl::opt<bool>(toRef(Name), cl::desc(toRef(Help)));
  else
    new cl::opt<std::string>(toRef(Name), cl::desc(toRef(Help)));
}

void wasmlower::registerList(rust::Str Name, rust::Str Help) {
  if (!find<cl::Option>(Name))
    new cl::list<std::string>(toRef(Name), cl::desc(toRef(Help)),
                              cl::CommaSeparated);
}

bool wasmlower::hasOption(rust::Str Name) { return find<cl::Option>(Name); }

bool wasmlower::wasGiven(rust::Str Name) {
  auto *Option = find<cl::Option>(Name);
  return Option && Option->getNumOccurrences();
}

bool wasmlower::readSwitch(rust::Str Name) {
  auto *Option = find<cl::opt<bool>>(Name);
  return Option && Option->getValue();
}

void wasmlower::turnOnSwitch(rust::Str Name) {
  if (auto *Option = find<cl::opt<bool>>(Name))
    Option->setValue(true);
}

rust::String wasmlower::readText(rust::Str Name) {
  auto *Option = find<cl::opt<std::string>>(Name);
  return rust::String::lossy(Option ? Option->getValue() : "");
}

rust::Vec<rust::String> wasmlower::readList(rust::Str Name) {
  rust::Vec<rust::String> Items;
  if (auto *Option = find<cl::list<std::string>>(Name))
    for (const std::string &Item : *Option)
      Items.push_back(rust::String::lossy(Item));
  return Items;
}
