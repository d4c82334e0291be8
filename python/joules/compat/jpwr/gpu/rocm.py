"""AMD GPUs."""

from joules.compat.jpwr._method import Method


class power(Method):
    name = "rocm"
    source = "amd"
    has_counter_table = True
