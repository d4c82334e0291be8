import joules
from joules.compat.zeus import ZeusMonitor

with joules.Monitor(gpus=[0, 1], sources=["nvidia"], interval_ms=100, sync=False) as monitor:
    with monitor.window("step", gpus=[1]) as step:
        step.add(tokens=10)
    monitor.begin("epoch")
    for _ in monitor.iterate(range(3), "batch"):
        pass
    monitor.end("epoch", samples=3)
    early = step.result(wait=False)

result = step.result()
assert early.uncertainty_j >= result.uncertainty_j
assert result.channels["nvidia:1"].energy_j == result.gpus[1].energy_j == result.energy_j
assert monitor.result().windows["batch"].count == 3
assert monitor.summary()["schema"] == 1

zeus = ZeusMonitor(gpu_indices=[0])
zeus.begin_window("step")
measured = zeus.end_window("step")
print(round(result.energy_j / result.duration_s), round(measured.total_energy / measured.time))
