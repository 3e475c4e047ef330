import re
import subprocess

import pyorc
from orc_readers import ROOT


def test_pypaimon_reads_the_table_as_its_own():
    command = ["make", "-s", "-C", ROOT, "example-paimon"]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert "8000 rows in 4 files read as from pypaimon's own table" in output
    searches = re.findall(r": (\d+) rows from (\d) files", output)
    assert [files for _, files in searches] == ["1"] * 5 + ["4"]
    assert all(int(rows) > 0 for rows, _ in searches)

    directory = ROOT / "build" / "example-paimon"
    assert (directory / "input.bin").stat().st_size > 0
    with next((directory / "out").rglob("*.orc")).open("rb") as file:
        reader = pyorc.Reader(file)
        assert "wirecol" in reader.software_version
        labels = reader.schema.fields["labels"]
    own = int(labels.attributes["paimon.id"])
    assert labels.key.attributes == {"paimon.id": str(536_870_911 - 1024 * own - 1)}
    assert labels.value.attributes == {"paimon.id": str(536_870_911 + 1024 * own + 1)}
