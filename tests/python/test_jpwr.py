"""joules.compat.jpwr, with real jpwr as a black box beside it."""

import pytest
from fake_node import MI100
from fake_nvml import Gpu


def measure(package, *modules):
    import importlib
    import time
    import warnings

    get_power = importlib.import_module(f"{package}.ctxmgr").get_power
    methods = [importlib.import_module(f"{package}.{module}").power() for module in modules]
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        with get_power(methods, 100) as scope:
            time.sleep(3)
    energy, more = scope.energy()
    table = scope.df
    return {
        "structure": [
            [
                type(table).__name__,
                list(table),
                list(map(str, table.dtypes)),
                str(table.index.dtype),
            ],
            [type(energy).__name__, list(energy.index), str(energy.dtype), energy.name],
            [type(more).__name__, list(more)],
        ],
        "duration_s": table.timestamps.iloc[-1] - table.timestamps.iloc[0],
        "step_s": table.timestamps.diff().median(),
        "watts": table.drop(columns="timestamps").median().to_dict(),
        "energy_wh": energy.to_dict(),
        "more": {name: frame.iloc[0].to_dict() for name, frame in more.items()},
        "warnings": [str(warning.message) for warning in warned],
    }


def check_steady(measured, watts):
    assert measured["watts"] == pytest.approx(watts, rel=0.01)
    true_wh = {name: power_w * measured["duration_s"] / 3600 for name, power_w in watts.items()}
    assert measured["energy_wh"] == pytest.approx(true_wh, rel=0.02)


def test_it_gives_what_real_jpwr_gives(python, nvml):
    nvml(Gpu("H100", 100), Gpu("H100", 200))
    ours = python.call(measure, "joules.compat.jpwr", "gpu.pynvml", env={"CUDA_VISIBLE_DEVICES": 1})
    assert ours["structure"] == python.call(measure, "jpwr", "gpu.pynvml")["structure"]
    check_steady(ours, {"pynvml:0": 100, "pynvml:1": 200})
    assert ours["duration_s"] >= 3
    assert ours["step_s"] == pytest.approx(0.1, abs=0.02)
    assert ours["warnings"] == []


def test_the_other_methods(python, node, gc_inventory):
    node.amd(100)
    node.amd(200, MI100, counter_j=lambda _: 5000)
    node.acpi_meter("Grace Power Socket 0", 80)
    node.ipu_board(100)
    ours = python.call(measure, "joules.compat.jpwr", "gpu.rocm", "sys.gh", "ipu.gc")
    check_steady(
        ours, {"rocm:0": 100, "rocm:1": 200, "gh:Grace Power Socket 0": 80, "gc:0": 40, "gc:1": 40}
    )
    counted_wh = {"rocm:0": ours["energy_wh"]["rocm:0"], "rocm:1": float("nan")}
    assert ours["more"] == {"energy_from_counter": pytest.approx(counted_wh, rel=0.03, nan_ok=True)}
    assert any(text.startswith("rocm:1: The energy counter stood") for text in ours["warnings"])


def test_mistakes_and_failures(python, nvml):
    def program():
        import sys

        import pytest

        import joules
        from joules.compat.jpwr import get_power
        from joules.compat.jpwr.gpu import pynvml, rocm

        with pytest.raises(joules.ArgumentError, match=r"\[power\(\)\]"):
            get_power([pynvml.power], 100)
        with pytest.raises(joules.OpenError, match="amd"), get_power([rocm.power()], 100):
            pytest.fail("the block ran")
        scope = get_power([pynvml.power()], 100)
        with scope, pytest.raises(joules.StateError, match="has ended"):
            scope.energy()
        with pytest.raises(ZeroDivisionError), scope:
            print(1 / 0)
        sys.modules["pandas"] = None
        with pytest.raises(ImportError, match=r"joules\[jpwr\]"):
            get_power([pynvml.power()], 100)
        return list(scope.df)

    nvml(Gpu())
    assert python.call(program) == ["timestamps", "pynvml:0"]
