import os
from pathlib import Path

# Programs that the tests start must find the package in the checkout too.
os.environ["PYTHONPATH"] = str(Path(__file__).parents[1] / "bindings" / "python")
