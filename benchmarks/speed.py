"""Time exactols beside its peers, and check that the exact peers' answers equal ours.

python benchmarks/speed.py            the targets
python benchmarks/speed.py 1 2 8      some of them
python benchmarks/speed.py --others   the work that has no target
"""

import argparse
import compileall
import os
import platform
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

# These slow a current OpenBLAS, and so the peers. They must go before NumPy is loaded.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)


def main() -> int:
    from others import OTHERS
    from targets import TARGETS

    import exactols

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", type=int)
    parser.add_argument("--others", action="store_true")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(exactols.__file__).parent, quiet=1)

    packages = ("numpy", "python-flint", "polars", "pandas", "statsmodels", "sympy")
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {versions}\n")
    print("| # | Work | exactols | Peer | Its time | Ratio | Target |\n|" + "---|" * 7)
    all_met = True
    for number, benchmark in enumerate(OTHERS if arguments.others else TARGETS, start=1):
        if number in arguments.rows or not arguments.rows:
            with tempfile.TemporaryDirectory() as folder:
                for result in benchmark(Path(folder)):
                    print(f"| {number} | {result} |", flush=True)
                    all_met &= result.is_met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
