"""Reads and writes the folder that `hone capture` shares with its recorders (core/capture/folder.h)."""

import io
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

KINDS = ["parameter", "device", "managed", "host", "variable", "constant"]
NO_REGION = 0xFFFFFFFF


@dataclass
class Region:
    kind: str
    name: str
    size: int
    refusal: str
    pointers: list[tuple[int, ...]]  # position, offset, target, ends
    maps: list[tuple[int, ...]]  # those four, and then the fields of struct hone_record_map
    before: bytes | None
    after: bytes | None


@dataclass
class Record:
    name: str
    arch: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    cluster: tuple[int, ...]
    shared_bytes: int
    cooperative: bool
    regions: list[Region]

    def target(self, holder: int, pointer: int = 0) -> Region:
        return self.regions[self.regions[holder].pointers[pointer][2]]


class Reader(io.BytesIO):
    def take(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.read(struct.calcsize(f"<{layout}")))

    def blob(self) -> bytes:
        return self.read(self.take("Q")[0])

    def text(self) -> str:
        return self.blob()[:-1].decode()


def read_region(reader: Reader, stem: Path) -> Region:
    kind, _, name = KINDS[reader.take("B")[0]], reader.text(), reader.text()
    size, _ = reader.take("2Q")
    refusal = reader.text()
    pointers = list(struct.iter_unpack("<2Q2I", reader.blob()))
    maps = list(struct.iter_unpack("<2Q2I9Q16I", reader.blob()))
    before, after = (p.read_bytes() if p.exists() else None for p in map(stem.with_suffix, (".before", ".after")))
    return Region(kind, name, size, refusal, pointers, maps, before, after)


def read_record(folder: Path) -> Record:
    reader = Reader((folder / "launch").read_bytes())
    reader.take("I")
    _, name, _, arch = (reader.text() for _ in range(4))
    grid, block, cluster = (reader.take("3Q") for _ in range(3))
    shared_bytes, cooperative, _, count = reader.take("Q?2I")
    regions = [read_region(reader, folder / str(number)) for number in range(count)]
    return Record(name, arch, grid, block, cluster, shared_bytes, cooperative, regions)


def text(words: str) -> bytes:
    return struct.pack("<Q", len(words.encode()) + 1) + words.encode() + b"\0"


def census_entry(
    mangled: str, name: str, launches: int = 1, time_ns: int = 0, later: int = 0, in_graph: bool = False
) -> bytes:
    return text(mangled) + text(name) + struct.pack("<3Q?", launches, time_ns, later, in_graph)


def failure(message: str, fault: int = 1) -> bytes:
    return bytes([fault]) + text(message)
