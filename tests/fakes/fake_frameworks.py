"""Stand-ins for PyTorch, JAX and CuPy on three GPUs. Making one is like importing it."""

import ctypes
import sys
import time
from types import SimpleNamespace

from fake_nvml import BUILD


class Framework:
    """`waits` lists the GPUs that were waited for. A call that would do harm exits the process."""

    def __init__(self):
        self.used = set()
        self.waits = []
        self.capturing = False
        self.queued_s = 0

    def use(self, *gpus):
        self.used.update(gpus)

    def wait(self, gpu):
        if gpu not in self.used:
            sys.exit(f"started a context on GPU {gpu}")
        if self.capturing:
            sys.exit("synchronised during graph capture")
        self.waits.append(gpu)
        time.sleep(self.queued_s)
        self.queued_s = 0

    def when_started(self, answer):
        return answer if self.used else sys.exit("initialised the framework")


class Torch(Framework):
    def __init__(self):
        super().__init__()
        self.cuda = SimpleNamespace(
            is_initialized=lambda: bool(self.used),
            is_current_stream_capturing=lambda: self.when_started(self.capturing),
            device_count=lambda: self.when_started(3),
            synchronize=self.wait,
        )
        self._C = SimpleNamespace(_cuda_hasPrimaryContext=self.used.__contains__)
        sys.modules["torch"] = self


class Jax(Framework):
    def __init__(self):
        super().__init__()
        self._backends = {}
        sys.modules["jax"] = sys.modules["jax._src.xla_bridge"] = self

    def use(self, *gpus):
        super().use(*gpus)
        self._backends.update(cpu=None, cuda=None)

    def live_arrays(self, platform):
        assert platform == "cuda"
        deleted = SimpleNamespace(is_deleted=lambda: True)
        return self.when_started([deleted, *map(self._array, sorted(self.used))])

    def _array(self, gpu):
        return SimpleNamespace(
            is_deleted=lambda: False,
            sharding=SimpleNamespace(addressable_devices=[SimpleNamespace(local_hardware_id=gpu)]),
            block_until_ready=lambda: self.wait(gpu),
        )


class Cupy:
    """It loads the stand-in for the CUDA driver, as the real one loads the real driver."""

    def __init__(self):
        self.capturing = False
        self.cuda = SimpleNamespace(get_current_stream=self._stream)
        self._driver = ctypes.CDLL(str(BUILD / "tests/fakes/cuda/libcuda.so.1"))
        self._references = (ctypes.c_int * 3).in_dll(self._driver, "references")
        self._used = set()
        sys.modules["cupy"] = self

    def use(self, *gpus):
        ctypes.c_int.in_dll(self._driver, "initialised").value = 1
        self._used.update(gpus)
        for gpu in gpus:
            self._references[gpu] = 1

    @property
    def waits(self):
        assert list(self._references) == [gpu in self._used for gpu in range(3)]
        assert not ctypes.c_void_p.in_dll(self._driver, "current")
        counts = (ctypes.c_int * 3).in_dll(self._driver, "synchronised")
        return [gpu for gpu, count in enumerate(counts) for _ in range(count)]

    def _stream(self, gpu):
        if self.capturing:
            return SimpleNamespace(ptr=1, is_capturing=lambda: True)
        return SimpleNamespace(ptr=0, is_capturing=lambda: sys.exit("started a context"))
