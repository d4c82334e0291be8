"""The quick way to add up an nvidia-smi log, on every core. Prints joules."""

import sys

import polars as pl

GPU, POWER = " index", " power.draw [W]"

# Given their types, the reader parses padded numbers itself, which is quicker than casting text.
log = pl.scan_csv(sys.argv[1], schema_overrides={GPU: pl.Int32, POWER: pl.Float64})
log = log.with_columns(pl.col("timestamp").str.to_datetime("%Y/%m/%d %H:%M:%S%.3f", time_unit="ms"))
step_s = pl.col("timestamp").diff().dt.total_milliseconds() / 1000
mean_w = (pl.col(POWER) + pl.col(POWER).shift()) / 2
gpus = log.group_by(GPU).agg(energy_j=(mean_w * step_s).sum())
print(gpus.select(pl.col("energy_j").sum()).collect(engine="streaming").item())
