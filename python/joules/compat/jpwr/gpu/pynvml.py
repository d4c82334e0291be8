"""NVIDIA GPUs."""

from joules.compat.jpwr._method import Method


class power(Method):
    name = "pynvml"
    source = "nvidia"
