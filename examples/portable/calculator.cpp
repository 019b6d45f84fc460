// A calculator that reports errors with exceptions, for an engine that has
// none. Each argument is an expression, such as '2 * (3 + 4)'.
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

struct SyntaxError : std::runtime_error {
  using runtime_error::runtime_error;
};

class Parser {
  const char *next;

  bool take(char symbol) {
    while (*next == ' ')
      next++;
    return *next == symbol && (next++, true);
  }

  void expect(char symbol, const char *name) {
    if (!take(symbol))
      throw SyntaxError(std::string("expected ") + name);
  }

  double factor() {
    if (take('(')) {
      const double value = sum();
      expect(')', "a closing bracket");
      return value;
    }
    if (!std::isdigit(static_cast<unsigned char>(*next)))
      throw SyntaxError("expected a number");
    return std::strtod(next, const_cast<char **>(&next));
  }

  double product() {
    for (double value = factor();;) {
      if (take('*'))
        value *= factor();
      else if (!take('/'))
        return value;
      else if (const double divisor = factor())
        value /= divisor;
      else
        throw std::domain_error("division by zero");
    }
  }

  double sum() {
    for (double value = product();;) {
      if (take('+'))
        value += product();
      else if (take('-'))
        value -= product();
      else
        return value;
    }
  }

public:
  explicit Parser(const char *text) : next(text) {}

  double evaluate() {
    const double value = sum();
    expect('\0', "an operator");
    return value;
  }
};

int main(int count, char **arguments) {
  std::vector<const char *> lines(arguments + 1, arguments + count);
  if (lines.empty())
    lines = {"2 * (3 + 4)", "2 * (3 + 4", "1 / (2 - 2)"};
  for (const char *line : lines) {
    try {
      std::printf("%-12s = %g\n", line, Parser(line).evaluate());
    } catch (const SyntaxError &error) {
      std::printf("%-12s   syntax error: %s\n", line, error.what());
    } catch (const std::exception &error) {
      std::printf("%-12s   error: %s\n", line, error.what());
    }
  }
}
