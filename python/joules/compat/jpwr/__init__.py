"""jpwr's Python interface, under its own module names. It needs pandas.

from joules.compat.jpwr.ctxmgr import get_power
from joules.compat.jpwr.gpu.pynvml import power

with get_power([power()], 100) as scope:
    train()
energy_wh, more = scope.energy()
"""

from joules.compat.jpwr.ctxmgr import get_power

__all__ = ["get_power"]
