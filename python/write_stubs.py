"""Run by the build in the package's directory: writes the stubs of what the op list defines."""

import importlib
import re
import sys
from pathlib import Path


def main() -> None:
    sys.path.insert(0, ".")
    core = importlib.import_module("_core")
    Path("_core.pyi").write_text(core._stub)

    definitions = core._stub.split("\ndef ")
    kept = (each for each in definitions if each.partition("(")[0] in core._activations)
    text = "\ndef ".join(["from typing import Literal\n\nfrom torch import Tensor\n", *kept])
    text = re.sub(r", (out|backend|threads): [^,)]*", "", text).replace("_Array", "Tensor")
    Path("_torch_activations.pyi").write_text(text)


if __name__ == "__main__":
    main()
