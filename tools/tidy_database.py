"""tidy_database.py <from> <to>: keeps the commands that clang-tidy needs, and lists their files."""

import json
import re
import sys
from pathlib import Path

# Others' code, the manual's samples, and further builds of a peer's or a test's one source.
SKIPPED = re.compile(
    r"nanobind-static|_samples\.dir|_peer_\w+_avx2\.dir|vecact_(sse4_2|fma3_avx2)_loops"
)
GCC_ONLY = re.compile(r" -(fsched|fno-fat-lto|flto|fno-tree-loop|mmove-max|mstore-max)\S*")


def main() -> None:
    source, target = map(Path, sys.argv[1:])
    entries = [
        entry | {"command": GCC_ONLY.sub("", entry["command"])}
        for entry in json.loads(source.read_text())
        if entry["file"].endswith((".cc", ".cxx")) and not SKIPPED.search(entry["command"])
    ]
    target.write_text(json.dumps(entries))
    print(*dict.fromkeys(entry["file"] for entry in entries), sep="\n")


if __name__ == "__main__":
    main()
