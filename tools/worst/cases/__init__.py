"""Every worst case, a module for each kind."""

from worst.cases import flows

CASES = [
    *flows.CASES,
]
