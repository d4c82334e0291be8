"""The rails of Grace and Grace-Hopper superchips."""

from joules.compat.jpwr._method import Method


class power(Method):
    name = "gh"
    source = "grace"
    named_by_label = True
