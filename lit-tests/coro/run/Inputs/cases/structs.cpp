// Small structs that get split into scalars, a large by-value struct, and an
// array whose address escapes.
#include "support.h"

struct Point {
  int x, y;
};
struct Body {
  double mass, speed;
};
struct Config {
  long id, retries, timeout, window;
};

Task simulate(Point p, Config cfg) {
  // ENTRY: p.x=3 p.y=4 cfg.id=11 cfg.timeout=13
  probe();
  Body body{in(2.5), in(8.0)};
  int samples[3] = {in(21), in(22), in(23)};
  touch(samples);
  co_await Tick{};
  // EXPECT: p.x=3 p.y=4 cfg.id=11 cfg.timeout=13 body.mass=2.5 body.speed=8 samples[1]=22
  probe();
  p.x += in(10);
  body.speed += in(0.5);
  samples[1] = in(99);
  co_await Tick{};
  // EXPECT: p.x=13 p.y=4 cfg.id=11 cfg.timeout=13 body.mass=2.5 body.speed=8.5 samples[1]=99
  probe();
  touch(samples);
  out(p.x);
  out(p.y);
  out(cfg.id);
  out(cfg.timeout);
  out(body.mass);
  out(body.speed);
  co_return 0;
}

int main() { simulate({in(3), in(4)}, {in(11), in(12), in(13), in(14)}).run(); }
