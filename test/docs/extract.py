"""extract.py <kind> <output> <page>...: the manual's samples of one kind, as a file to compile.

Each sample becomes the body of a function, and takes the names that it does not declare from
names.h. A struct that a sample defines stands before its function.
"""

import re
import sys
from pathlib import Path

# The first that a sample matches.
KINDS = {
    "cutlass": r"cutlass::",
    "xsimd": r"xsimd::",
    "functors": r"using namespace vecact::device",
    "cuda": r"device::|cudaMalloc",
    "cpp": "",
}


def main():
    wanted, output, *pages = sys.argv[1:]
    includes, functions = ['#include "names.h"'], []
    for page in map(Path, pages):
        text = page.read_text()
        for match in re.finditer(r"^```(c|cpp)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            language, sample = match.groups()
            kind = next(kind for kind, pattern in KINDS.items() if re.search(pattern, sample))
            if wanted != ("c" if language == "c" else kind):
                continue
            includes += re.findall(r"^#include.*", sample, re.MULTILINE)
            structs = re.findall(r"^struct .*?^};", sample, re.MULTILINE | re.DOTALL)
            for part in (*includes, *structs):
                sample = sample.replace(part, "\n" * part.count("\n"))
            line = text.count("\n", 0, match.start()) + 2
            head = f'SAMPLE(sample_{len(functions)}) {{\n{{\n#line {line} "{page}"'
            functions.append("\n".join([*structs, head, sample, "}}"]))
    if not functions:
        sys.exit(f"the manual has no sample of the kind {wanted}")
    Path(output).write_text(
        "\n".join([f"#define {wanted.upper()}_SAMPLES", *includes, *functions, ""])
    )


if __name__ == "__main__":
    main()
