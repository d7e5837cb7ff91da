"""What the checks of arguments, answers and files cost, as a share of a whole command."""

import contextlib
import cProfile
import io
import pstats
import tempfile

from benchmarks.harness import data_folder, print_table
from equilearn.cli import main as equilearn

#: Each of these counts with all that it calls.
CHECKS = {"audit", "check_last", "check_folder", "input_files", "add_checksums", "fingerprint"}


def share_of_checks(*words):
    """The profiler slows Python and not the kernels, so this errs against the checks."""
    profile = cProfile.Profile()
    with tempfile.TemporaryDirectory() as out, contextlib.redirect_stdout(io.StringIO()):
        command = [*words, "--threads", "1", "--out", out]
        equilearn(command)  # imports, and loads the kernels
        profile.runcall(equilearn, command)
    stats, checks = pstats.Stats(profile), 0.0
    for (file, _, name), (_, _, own, whole, callers) in stats.stats.items():
        if name in CHECKS or (name == "checksum" and file.endswith("checksums.py")):
            checks += whole
        elif file.endswith("engine/arguments.py"):
            checks += own
        elif file.endswith(("arrays.py", "ids.py", "errors.py")):
            checks += sum(call[3] for caller, call in callers.items() if "arguments" in caller[0])
    return stats.total_tt, f"{100 * checks / stats.total_tt:.1f}%"


def main():
    data_folder()
    commands = [
        (verb, name) for name in ("anaheim", "chicago-sketch") for verb in ("solve", "learn")
    ]
    rows = ((" ".join(words), *share_of_checks(*words)) for words in commands)
    print_table("With --out, without start-up", ["equilearn", "Seconds", "Checks"], rows)


if __name__ == "__main__":
    main()
