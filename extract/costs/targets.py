"""The processors that `--target` names."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

from eqopt.frontend.errors import InputError, shorten

KIB = 1024


class Target(NamedTuple):
    name: str
    vector_bytes: int
    registers: int
    caches: tuple[int, ...]  # the bytes of each level that holds data
    add_latency: float | None = None  # of floats, where it is known to differ from the usual one
    has_slow_gathers: bool = False  # than scalar loads, as on Ice Lake


NAMED = {
    "avx2": Target("avx2", 32, 16, (32 * KIB, 512 * KIB, 16384 * KIB)),
    "avx512": Target("avx512", 64, 32, (32 * KIB, 1024 * KIB, 16384 * KIB)),
    "neon": Target("neon", 16, 32, (64 * KIB, 1024 * KIB, 16384 * KIB)),
    "sse2": Target("sse2", 16, 16, (32 * KIB, 256 * KIB, 8192 * KIB)),
}
_BY_FEATURE = {"avx512f": "avx512", "avx2": "avx2", "sse2": "sse2", "asimd": "neon"}  # the best first
_QUICK_ADDERS = [{"AuthenticAMD", "avx512_vp2intersect"}, {"GenuineIntel", "avx512_fp16"}]  # Zen 5, Sapphire Rapids


def find_target(name: str | None) -> Target | None:
    if name == "native":
        return host(Path("/"))
    if name is not None and name not in NAMED:
        raise InputError(f"no target is called `{shorten(name)}`; there are {', '.join(NAMED)} and native")
    return None if name is None else NAMED[name]


@cache
def host(root: Path) -> Target:
    """As Linux describes the first processor. Where it lists no caches, those of the named target stand."""
    advice = f"name a target: {', '.join(NAMED)}"
    try:
        features = set((root / "proc/cpuinfo").read_text(encoding="utf-8").split())
        sizes = root.glob("sys/devices/system/cpu/cpu0/cache/index*/size")
        caches = [
            int(size.read_text(encoding="utf-8").rstrip("K\n")) * KIB
            for size in sizes
            if size.with_name("type").read_text(encoding="utf-8").strip() != "Instruction"
        ]
    except (OSError, ValueError):
        raise InputError(f"this system does not describe its processor as Linux does; {advice}") from None
    for feature, name in _BY_FEATURE.items():
        if feature in features:
            is_older_intel = "GenuineIntel" in features and "avx512_fp16" not in features
            return NAMED[name]._replace(
                has_slow_gathers=name == "avx512" and is_older_intel,
                caches=tuple(sorted(filter(None, caches))) or NAMED[name].caches,
                add_latency=2 if any(marks <= features for marks in _QUICK_ADDERS) else None,
            )
    raise InputError(f"the vectors of this processor are not known; {advice}")
