"""What a worst case is, and the caps under which it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

MIB = 1 << 20
FLOW, STREAM, REASSEMBLY = "flow.memcap", "stream.memcap", "stream.reassembly.memcap"
DEFRAG, APP, ROWS = "defrag.memcap", "app-layer.memcap", "rows.memcap"
THRESHOLDS, HOST = "detect.thresholds.memcap", "host.memcap"

# The defaults. They shrink and grow with the scale, as the loads do.
CAPS = {
    FLOW: 128 * MIB,
    STREAM: 64 * MIB,
    REASSEMBLY: 256 * MIB,
    DEFRAG: 32 * MIB,
    APP: 1024 * MIB,
    ROWS: 256 * MIB,
    THRESHOLDS: 16 * MIB,
    HOST: 32 * MIB,
}


@dataclass(frozen=True)
class Case:
    name: str
    description: str
    # Ethernet frames, in a number that is proportional to the scale.
    load: Callable[[float], Iterable[bytes]]
    # The caps that the load draws on. Memory may grow by their sum, and no more.
    fills: tuple[str, ...] = (FLOW, STREAM, REASSEMBLY, APP)
    # Counters of summary.json that must all rise, to show that the load reached its limit.
    sheds: tuple[str, ...] = ()
    # Caps in place of the defaults, at scale 1.
    caps: Mapping[str, int] = field(default_factory=dict)
    # With sids from 9100000.
    rules: str = ""
    settings: Mapping[str, str] = field(default_factory=dict)
    microseconds_apart: int = 5
    # Sids of those rules that the load itself must raise, for all its padding.
    alerts: tuple[int, ...] = ()
    # For a load that is made from the rules: it takes those that the user gives.
    load_for_rules: Callable[[Sequence[bytes], float], Iterable[bytes]] | None = None

    def aimed_at(self, rules: Sequence[bytes]) -> Case:
        if not self.load_for_rules:
            return self
        return replace(self, load=partial(self.load_for_rules, rules))

    def caps_at(self, scale: float) -> dict[str, int]:
        return {key: round(size * scale) for key, size in {**CAPS, **self.caps}.items()}

    def overrides(self, scale: float) -> list[str]:
        """As KEY=VALUE, for both engines."""
        return [f"{key}={value}" for key, value in {**self.caps_at(scale), **self.settings}.items()]


def scaled(count: int, scale: float) -> int:
    return max(1, round(count * scale))
