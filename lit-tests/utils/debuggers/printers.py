"""Runs inside gdb: loads the system's printers for libstdc++, as conda-forge's copy has none."""

import sys

sys.path.append("/usr/share/gcc/python")

from libstdcxx.v6 import register_libstdcxx_printers  # noqa: E402

register_libstdcxx_printers(None)
