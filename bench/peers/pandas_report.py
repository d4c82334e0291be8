"""The usual way to add up an nvidia-smi log. Prints joules."""

import sys

import numpy as np
import pandas as pd

log = pd.read_csv(sys.argv[1], skipinitialspace=True)
times = pd.to_datetime(log["timestamp"], format="%Y/%m/%d %H:%M:%S.%f")
log["seconds"] = (times - times.iloc[0]).dt.total_seconds()
print(sum(np.trapezoid(gpu["power.draw [W]"], gpu["seconds"]) for _, gpu in log.groupby("index")))
