"""Graphcore IPUs."""

from joules.compat.jpwr._method import Method


class power(Method):
    name = "gc"
    source = "graphcore"
