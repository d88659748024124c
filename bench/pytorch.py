"""vecact beside PyTorch on its own tensors: 16-bit types, gated ops, softmax and decode shapes."""

import argparse
import importlib

from binding import Library, add_library_flags
from timing import frameworks_held_to


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_library_flags(parser)
    parser.add_argument("--op", nargs="+", help="only these ops")
    parser.add_argument("--compile", action="store_true", help="also time torch.compile")
    arguments = parser.parse_args()
    library = Library(arguments.library, arguments.backend, takes_cuda=True)

    with frameworks_held_to(library.backend):
        suite = importlib.import_module("torch_cuda" if library.backend == "cuda" else "torch_cpu")
        torch = suite.torch
        torch.set_num_threads(1)
        known = sorted({case.op for case in suite.cases()})
        if unknown := set(arguments.op or ()) - set(known):
            parser.error(f"--op has no {', '.join(unknown)}; the choices are {', '.join(known)}")
        print(f"backend {library.backend}, PyTorch {torch.__version__}. {suite.__doc__}")
        for case in suite.cases():
            if arguments.op is None or case.op in arguments.op:
                torch.compiler.reset()
                suite.report(library, case, compiled=arguments.compile)


if __name__ == "__main__":
    main()
