"""Puts the C library into the wheel, and tags the wheel for the systems that can load it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ELF_MACHINES = {62: "x86_64", 183: "aarch64"}

# pip knows no older tag on arm64, and Go needs a kernel of that age anyway.
OLDEST_GLIBC = 17


class LibraryHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if built := os.environ.get("WIRECOL_LIBRARY"):
            library = Path(built).resolve()
        elif version == "editable":
            library = self._build(Path(self.root, "bindings/python/wirecol"))
        else:
            library = self._build(Path(self._scratch.name))
        if version != "editable":
            build_data["force_include"][str(library)] = "wirecol/libwirecol.so"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform_tag(library.read_bytes())}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _build(self, directory: Path) -> Path:
        if sys.platform != "linux":
            raise RuntimeError("wirecol runs on Linux with glibc only")
        if not shutil.which(os.environ.get("GO", "go")):
            raise RuntimeError(
                "building wirecol needs Go and a C compiler; its wheel needs neither"
            )
        library = directory / "libwirecol.so"
        subprocess.run(
            ["sh", "capi/build.sh", library, "libwirecol.so.1"], cwd=self.root, check=True
        )
        return library


def platform_tag(library: bytes) -> str:
    """Reads the processor and the newest glibc symbol version out of an ELF file."""
    machine = ELF_MACHINES.get(int.from_bytes(library[18:20], "little"))
    minors = [int(minor) for minor in re.findall(rb"\0GLIBC_2\.(\d+)", library)]
    if not machine or not minors:
        raise RuntimeError("wirecol runs on x86-64 and arm64 with glibc only; musl cannot load it")
    return f"manylinux_2_{max(OLDEST_GLIBC, *minors)}_{machine}"
