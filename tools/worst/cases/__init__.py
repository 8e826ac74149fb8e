"""Every worst case, a module for each kind."""

from worst.cases import (
    bombs,
    flows,
    fragments,
    layers,
    matching,
    protocols,
    segments,
    shared_state,
    web,
)

CASES = [
    *flows.CASES,
    *segments.CASES,
    *fragments.CASES,
    *layers.CASES,
    *shared_state.CASES,
    *bombs.CASES,
    *web.CASES,
    *protocols.CASES,
    *matching.CASES,
]
