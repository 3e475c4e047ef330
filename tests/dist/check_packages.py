"""Installs each package in a clean environment outside the checkout, and runs the main job.

These need the network and take minutes, so `make test-dist` names this file and
`make test` does not.
"""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from pyarrow import orc

ROOT = Path(__file__).parents[2]
VERSION = re.search(r'Release = "(.*)"', (ROOT / "internal/version/version.go").read_text())[1]
CLEAN = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}


def output(*command, env=CLEAN):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=env).stdout


def built(pattern):
    return max((ROOT / "dist").glob(f"wirecol-{VERSION}{pattern}"), key=os.path.getmtime)


def wheel():
    return built(f"-py3-none-*_{platform.machine()}.whl")


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples" / "shop.proto", ".")
    Path("in").write_bytes(b"\x05\x08\x07\x12\x01a")


def check_output_file():
    assert orc.read_table("out.orc", ["id", "customer"]).to_pylist() == [{"id": 7, "customer": "a"}]


def install_and_convert(requirement, env=CLEAN):
    output(sys.executable, "-m", "venv", "venv")
    output(
        "venv/bin/pip", "install", "--quiet", "--disable-pip-version-check", requirement, env=env
    )
    schema = ["--proto", "shop.proto", "--message", "shop.Order"]
    output("venv/bin/wirecol", "convert", "in", "-o", "out.orc", *schema, env=env)
    check_output_file()
    assert output("venv/bin/wirecol", "--version", env=env) == f"wirecol {VERSION}\n"


def test_checkout():
    install_and_convert(ROOT)


def test_git():
    install_and_convert(f"git+{ROOT.as_uri()}")


def test_sdist():
    install_and_convert(built(".tar.gz"))


def test_wheel_needs_no_compiler():
    install_and_convert(wheel(), env={**CLEAN, "PATH": "/nowhere"})
    assert "wirecol/py.typed" in zipfile.ZipFile(wheel()).namelist()


def test_auditwheel_agrees_with_the_wheels_tag():
    report = " ".join(output(sys.executable, "-m", "auditwheel", "show", wheel()).split())
    needed = re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)', report)
    assert int(needed[1]) <= int(re.search(r"manylinux_2_(\d+)", wheel().name)[1])


def test_c_package_works_where_it_is_unpacked():
    package = built(f"-linux-{platform.machine()}.tar.gz")
    with tarfile.open(package) as archive:
        archive.extractall(filter="data")
    lib = Path(package.name.removesuffix(".tar.gz"), "lib").resolve()
    env = {**CLEAN, "PKG_CONFIG_PATH": f"{lib}/pkgconfig", "LD_LIBRARY_PATH": str(lib)}
    flags = shlex.split(output("pkg-config", "--cflags", "--libs", "wirecol", env=env))
    output("cc", ROOT / "examples" / "to_orc.c", *flags)
    output("./a.out", "shop.proto", "shop.Order", "in", "out.orc", env=env)
    check_output_file()
