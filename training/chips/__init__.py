"""Renders chip scenes, and trains and calibrates the wager network and the edge network."""

import os
from ctypes.util import find_library

# Dr.Jit aborts with LLVM 14 or 15, which a system may have beside the version that it needs.
if _llvm_library := find_library("LLVM-19"):
    os.environ.setdefault("DRJIT_LIBLLVM_PATH", _llvm_library)
