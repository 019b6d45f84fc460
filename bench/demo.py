"""Builds Lua and a decoder with and without the plugin, and compares them."""

from programs import decoder, lua
from run_time import Report, run_rounds

PRINTS_ERRORS = 3


def main() -> None:
    report = Report("emcc")
    our_lua = report.add(lua("lua"))
    report.add(decoder("decoder"))
    print("\nLua 5.4, lowered by the plugin, raises and catches errors:\n")
    print(run_rounds(PRINTS_ERRORS, 0, [our_lua]), end="")
    report.show()


if __name__ == "__main__":
    main()
