"""The kernel backbone: the linear solver on Nystroem features."""

from .backbone import Kernel
