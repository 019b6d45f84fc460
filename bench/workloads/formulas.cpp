// Parses and evaluates formulas with muparser. Mode 0: they are valid. Mode 1:
// they are malformed, and the error is caught.
#include "bench.h"
#include <muParser.h>

static const char *const FORMULAS[2][3] = {
    {"sqrt(x * x + 16) / 2", "x > 3 ? min(x, 7, 9) : -x", "sum(1, x, x^2) * 3"},
    {"sqrt(x * x + ) / 2", "x > 3 ? unknown(x) : -x", "sum(1, x, (x^2) * 3"}};

unsigned bench(int mode, int size) {
  mu::Parser parser;
  double x = 0;
  parser.DefineVar("x", &x);
  unsigned sum = 0;
  for (int round = 0; round < size; round++) {
    x = round % 10;
    try {
      parser.SetExpr(FORMULAS[mode][round % 3]);
      sum = sum * 31 + unsigned(parser.Eval() + 100);
    } catch (const mu::ParserError &error) {
      sum = sum * 31 + error.GetCode();
    }
  }
  return sum;
}
