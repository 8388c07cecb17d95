"""The numbers of the `speed` cost model, and the TOML file that holds them."""

from __future__ import annotations

import difflib
import math
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from eqopt.extract.costs.locations import bytes_of
from eqopt.extract.costs.targets import Target
from eqopt.frontend.dialects import OPS
from eqopt.frontend.errors import InputError, Position, Source, shorten
from eqopt.frontend.ir.types import Type, VectorType
from eqopt.frontend.syntax.opinfo import Price

FORMAT = 1
BUILT_IN = Path(__file__).with_name("speed.toml")
LARGEST = 1e12
_SECTIONS = ("core", "compiler", "loops", "memory")
_AT_LEAST_ONE = frozenset(["issue_width", "guessed_trips", "line", "way", "streams", "bytes"])
_SLOWEST_UNIT = 0.001

Table = dict[str, Any]
Keys = tuple[str | int, ...]  # the way to one value in the file


class Cache(NamedTuple):
    bytes: float
    miss: float


@dataclass(frozen=True, kw_only=True)
class Machine:
    """speed.toml says what each number means."""

    issue_width: float
    registers: float
    store_forwarding: float
    vector_store: float
    vector_bytes: float
    unrolls_up_to: float
    float_reductions: bool
    widest_vector: float
    gather: float
    strided_gather: float
    guessed_trips: float
    entry: float
    uneven_exit: float
    per_statement: float
    op_weight: float
    margin: float
    line: float
    way: float
    streams: float
    scattered: float
    restart: float
    caches: tuple[Cache, ...]
    units: Mapping[str, float]
    ops: Mapping[str, Price]
    is_target: bool  # so it is known how many registers a vector of the program takes

    @property
    def filled_bytes(self) -> float:
        """The width of the vectors that the compiler makes."""
        return min(self.vector_bytes, self.widest_vector)

    def registers_for(self, type_: Type) -> int:
        """The registers that a value takes, and so the instructions for an op on it."""
        if not (self.is_target and self.vector_bytes and isinstance(type_, VectorType)):
            return 1
        return math.ceil(bytes_of(type_) / self.vector_bytes)

    def timing(self, name: str) -> Price:
        return self.ops.get(name) or self.ops.get(f"{name.partition('.')[0]}.*") or self.ops["*"]


def read_machine(file: Source | None, target: Target | None = None) -> Machine:
    """What a user's file leaves out keeps the target's value, or else its built-in one."""
    tables = _built_in() if target is None else _for_target(_built_in(), target)
    if file is not None:
        tables = _Reader(file).over(tables)
    return Machine(
        **{key: value for section in _SECTIONS for key, value in tables[section].items()},
        caches=tuple(sorted(Cache(**each) for each in tables["caches"])),
        units=tables["units"],
        is_target=target is not None,
        ops={name: Price(**each) for name, each in tables["ops"].items()},
    )


@cache
def _built_in() -> Table:
    tables = tomllib.loads(BUILT_IN.read_text(encoding="utf-8"))
    return tables | {"ops": {name: info.price._asdict() for name, info in OPS.items() if info.price} | tables["ops"]}


def _for_target(usual: Table, target: Target) -> Table:
    core = {"vector_bytes": target.vector_bytes, "registers": target.registers}
    # LLVM makes gathers only with AVX-512. It fills half of such a register, or the core takes two turns for a whole.
    compiler = {"widest_vector": 32} if target.name == "avx512" else {"gather": 0}
    compiler["strided_gather"] = usual["compiler"]["gather"] if target.has_slow_gathers else 0
    misses = [level["miss"] for level in usual["caches"]]
    caches = [{"bytes": size, "miss": miss} for size, miss in zip(target.caches, misses, strict=False)]
    sums = ("arith.addf", "arith.subf") if target.add_latency else ()
    ops = usual["ops"] | {name: usual["ops"][name] | {"latency": target.add_latency} for name in sums}
    return usual | {
        "core": usual["core"] | core,
        "compiler": usual["compiler"] | compiler,
        "caches": caches,
        "ops": ops,
    }


class _Reader:
    def __init__(self, file: Source) -> None:
        self.file = file

    def over(self, usual: Table) -> Table:
        given = self.parse()
        if type(given.get("format")) is not int or given["format"] != FORMAT:
            raise self.error(f"a cost file needs `format = {FORMAT}`, the only one that this release reads", "format")
        self.table(given, usual)
        merged = dict(usual)
        for section in _SECTIONS:
            table = self.table(given.get(section, {}), usual[section], section)
            for key, value in table.items():
                if not isinstance(usual[section][key], bool):
                    self.number(value, int(key in _AT_LEAST_ONE), section, key)
                elif not isinstance(value, bool):
                    raise self.error(f"`{key}` must be true or false", section, key)
            merged[section] = usual[section] | table
        merged["caches"] = self.caches(given.get("caches", usual["caches"]))
        merged["units"] = usual["units"] | self.table(given.get("units", {}), None, "units")
        for name, count in merged["units"].items():
            self.number(count, _SLOWEST_UNIT, "units", name)
        merged["ops"] = dict(usual["ops"])
        for name, timing in self.table(given.get("ops", {}), None, "ops").items():
            merged["ops"][name] = self.timing(name, timing, usual["ops"].get(name, usual["ops"]["*"]), merged["units"])
        return merged

    def parse(self) -> Table:
        try:
            return tomllib.loads(self.file.text)
        except (ValueError, RecursionError) as error:
            message, _, place = str(error).partition(" (at ")
            line, column = map(int, re.findall(r"\d+", place) or (self.file.text.rstrip().count("\n") + 1, 1))
            raise InputError(f"this is not TOML: {shorten(message)}", Position(self.file, line, column)) from None

    def caches(self, levels: Any) -> list[Table]:
        if not isinstance(levels, list):
            raise self.error("each cache is a table under `[[caches]]`", "caches")
        for number, level in enumerate(levels):
            for key in Cache._fields:
                value = self.table(level, Cache._fields, "caches", number).get(key)
                if value is None:
                    raise self.error(f"this cache needs `{key}`", "caches", number)
                self.number(value, int(key in _AT_LEAST_ONE), "caches", number, key)
        return levels

    def timing(self, name: str, given: Any, usual: Table, units: Table) -> Table:
        if "." not in name and name != "*":
            raise self.error('an op is named with its dialect and in quotes, as in "arith.muli"', "ops", name)
        dialect, _, op = name.partition(".")
        if dialect in ("arith", "math", "index") and op != "*":  # eqopt knows all the ops of these
            self.table({name: given}, [known for known in OPS if known.startswith(f"{dialect}.")], "ops")
        timing = usual | self.table(given, Price._fields, "ops", name)
        for key in ("latency", "busy"):
            self.number(timing.get(key, 1), 0, "ops", name, key)
        if not isinstance(timing["unit"], str) or timing["unit"] not in units:
            raise self.error(f"`unit` must be one of {', '.join(units)}", "ops", name, "unit")
        return timing

    def table(self, value: Any, known: Collection[str] | None, *keys: str | int) -> Table:
        if not isinstance(value, dict):
            raise self.error("a table is needed here", *keys)
        for key in value:
            if known is not None and key not in known:
                close = difflib.get_close_matches(key, list(known), 1)
                hint = f"did you mean `{close[0]}`?" if close else f"there are {', '.join(known)}"
                raise self.error(f"unknown key `{shorten(key)}`; {hint}", *keys, key)
        return value

    def number(self, value: Any, least: float, *keys: str | int) -> None:
        if type(value) not in (int, float) or not least <= value <= LARGEST:
            raise self.error(f"`{shorten(keys[-1])}` must be a number from {least} to {LARGEST:g}", *keys)

    def error(self, message: str, *keys: str | int) -> InputError:
        return InputError(message, self.locate(keys))

    def locate(self, keys: Keys) -> Position:
        """tomllib keeps no positions, so this looks for each key in turn, after the one before."""
        text = re.sub(r"#.*", lambda comment: " " * len(comment[0]), self.file.text)
        offset, places = 0, list[int]()
        for key in keys:
            if isinstance(key, str):
                pattern = re.compile(rf"(?<![\w.-]){re.escape(key)}(?=[\"']?[ \t]*[=.\]])")
                places = [match.start() for match in pattern.finditer(text, offset)]
            offset = next(iter(places[key if isinstance(key, int) else 0 :]), offset)
        return Position(self.file, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))
