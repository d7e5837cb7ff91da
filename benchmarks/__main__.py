"""Run every benchmark, or those named: python -m benchmarks [NAME ...]"""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def main(names):
    every = sorted(p.stem for p in FOLDER.glob("[a-z]*.py") if "\ndef main(" in p.read_text())
    if unknown := set(names) - set(every):
        sys.exit(f"There is no benchmark {unknown.pop()}. Choose from {', '.join(every)}.")
    # Each has a process of its own, so that none inherits another's threads or memory.
    codes = [subprocess.call([sys.executable, "-m", f"benchmarks.{n}"]) for n in names or every]
    sys.exit(any(codes))


main(sys.argv[1:])
