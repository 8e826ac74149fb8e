"""Every worst case, a module for each kind."""

from worst.cases import flows, fragments, layers, segments, shared_state

CASES = [
    *flows.CASES,
    *segments.CASES,
    *fragments.CASES,
    *layers.CASES,
    *shared_state.CASES,
]
