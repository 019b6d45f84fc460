// By-value parameters and locals of every common scalar type, live across two
// suspends.
#include "support.h"

enum class Mode : unsigned char { Idle = 1, Busy = 2 };

Task mix(char c, short s, long l, float f, double d, bool flag, Mode mode) {
  // ENTRY: c=65 s=-12 l=100000 f=0.25 d=2.5 flag=1 mode=2
  probe();
  unsigned u = in(77);
  double scaled = d * in(4.0);
  co_await Tick{};
  // EXPECT: c=65 s=-12 l=100000 f=0.25 d=2.5 flag=1 mode=2 u=77 scaled=10
  probe();
  out(scaled);
  out(u);
  co_await Tick{};
  // EXPECT: c=65 s=-12 l=100000 f=0.25 d=2.5 flag=1 mode=2
  // GONE: u=77 scaled=10
  probe();
  out(c);
  out(s);
  out(l);
  out(f);
  out(d);
  if (flag)
    out(static_cast<int>(mode));
  co_return 0;
}

int main() {
  mix(in(65), in(-12), in(100000), in(0.25), in(2.5), in(1),
      static_cast<Mode>(in(2)))
      .run();
}
