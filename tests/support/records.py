"""Leaves `hone capture` the record of a launch (core/capture/record.h) as the recorder would, with no GPU."""

import json
import shutil
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from capture_folder import NO_REGION, census_entry, text
from harness import hone

PARAMETER, DEVICE, VARIABLE, CONSTANT = 0, 1, 4, 5
LITERAL_FIT = 3


@dataclass
class Region:
    before: bytes
    address: int = 0
    kind: int = PARAMETER
    after: bytes | None = None
    name: str = ""
    refusal: str = ""
    maps: list[bytes] = field(default_factory=list)


def blob(data: bytes) -> bytes:
    return struct.pack("<Q", len(data)) + data


def as_bytes(*parts: Any) -> bytes:
    """A plain integer is an address."""
    return b"".join(struct.pack("<Q", part) if type(part) is int else bytes(memoryview(part)) for part in parts)


class Launch:
    def __init__(self, name: str, grid: list[int], block: list[int], shared_bytes: int = 0) -> None:
        self.name, self.grid, self.block, self.shared_bytes = name, grid, block, shared_bytes
        self.cluster = [0, 0, 0]
        self.parameters: list[Region] = []
        self.memory: list[Region] = []

    def allocate(self, before: Any, after: Any = None, kind: int = DEVICE, **keys: str) -> int:
        """Gives the address."""
        address = 0x7F0000000000 + (len(self.memory) << 28)
        changed = None if after is None or as_bytes(after) == as_bytes(before) else as_bytes(after)
        self.memory.append(Region(as_bytes(before), address, kind, changed, keys.get("name", "")))
        self.memory[-1].refusal = keys.get("refusal", "")
        return address

    def given(self, *parameters: Any) -> "Launch":
        self.parameters = [Region(as_bytes(parameter)) for parameter in parameters]
        return self

    def pointer(self, position: int, address: int) -> bytes:
        for number, target in enumerate(self.memory, len(self.parameters)):
            if 0 <= address - target.address <= len(target.before):
                return struct.pack("<QQII", position, address - target.address, number, NO_REGION)
        return b""

    def encode(self, region: Region) -> bytes:
        words = np.frombuffer(region.before[: len(region.before) // 8 * 8], "u8")
        found = [] if region.refusal else np.flatnonzero(words >> np.uint64(40) == 0x7F).tolist()
        pointers = b"".join(self.pointer(8 * at, int(words[at])) for at in found)
        head = bytes([region.kind]) + 2 * text(region.name) + struct.pack("<QQ", len(region.before), region.address)
        return head + text(region.refusal) + blob(pointers) + blob(b"".join(region.maps))

    def write(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        record = folder / f"fit-{LITERAL_FIT}"
        record.mkdir(parents=True)
        regions = self.parameters + self.memory
        for number, region in enumerate(regions):
            for ending, data in ("before", region.before), ("after", region.after):
                if data is not None and not region.refusal:
                    (record / f"{number}.{ending}").write_bytes(data)
        names = text("_Z1k") + text(self.name)
        sizes = [*[*self.grid, 1, 1][:3], *[*self.block, 1, 1][:3], *self.cluster, self.shared_bytes]
        shape = struct.pack("<10QBII", *sizes, False, len(self.parameters), len(regions))
        head = struct.pack("<I", 1) + names + text("NVIDIA H100") + text("sm_90") + shape
        (record / "launch").write_bytes(head + b"".join(map(self.encode, regions)))
        (folder / "kernels.test").write_bytes(census_entry("_Z1k", self.name))

    def capture(self, *options: str, output: str = "p.json", code: int = 0, **keys: Any) -> tuple[dict[str, Any], str]:
        """The problem, if there is one, and what hone says."""
        self.write(Path("record"))
        program = ["sh", "-c", 'cp -r record/* "$HONE_CAPTURE"']
        said = hone("capture", "--kernel", self.name, "-o", output, *options, "--", *program, code=code, **keys).stderr
        return json.loads(Path(output).read_text()) if code == 0 else {}, said
