// Serial numbers for live values. crates/ir/src/serial.rs explains their use.
#include "shim.h"

#include "llvm/IR/ValueMap.h"

using namespace llvm;

namespace {

struct StayWithValue : ValueMapConfig<Value *> {
  enum { FollowRAUW = false };
};

struct Serials {
  ValueMap<Value *, uint64_t, StayWithValue> OfValue;
  uint64_t Last = 0;
};

} // namespace

static Serials &serials() {
  static thread_local Serials OfThread;
  return OfThread;
}

uint64_t wasmlower::assignSerial(Value *V) {
  uint64_t Known = findSerial(V);
  return Known ? Known : serials().OfValue[V] = ++serials().Last;
}

uint64_t wasmlower::findSerial(Value *Address) {
  return serials().OfValue.lookup(Address);
}

void wasmlower::forgetSerials() { serials().OfValue.clear(); }
