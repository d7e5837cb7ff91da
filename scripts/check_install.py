"""Install the last commit into clean environments outside the checkout, and use it there.

Usage: python scripts/check_install.py [PYTHON ...]

Each interpreter gets a wheel and a git URL. Under root, the read-only checks run as an ordinary
user, who must be able to run the interpreter.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PIP = "-m", "pip", "--quiet", "--disable-pip-version-check"
PINNED = "install", "-c", ROOT / "constraints.txt"
#: Settings of the caller that could hide a fault of the installed package.
HIDDEN = "PYTHONPATH", "NUMBA_", "XDG_CACHE", "EQUILEARN_", "MPL"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
TYPED = """import equilearn as el
rounds: str = el.play(el.MatrixGame([[1.0]]), el.Hedge()).seconds
"""


def run(*command, cwd, status=0, home=None):
    """What a command prints. With a `home`, it runs as an ordinary user."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(HIDDEN)}
    user = {"env": env | {"HOME": str(home)}, **NOBODY} if home else {"env": env}
    ran = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False, **user)
    if ran.returncode != status:
        sys.exit(f"{command} ended with {ran.returncode}:\n{ran.stdout}{ran.stderr}")
    return ran.stdout + ran.stderr * bool(status)


def check(claim, holds):
    print(f"  {'ok' if holds else 'FAILED'}: {claim}", flush=True)
    if not holds:
        sys.exit(1)


def install(python, source, folder):
    run(python, "-m", "venv", folder, cwd=folder.parent)
    run(folder / "bin/python", *PIP, *PINNED, source, cwd=folder)
    return folder / "bin"


def run_city(programs, cwd, home=None, out="city"):
    printed = run(programs / "equilearn", "run", "city", "--json", "--out", out, cwd=cwd, home=home)
    summary = json.loads(printed)
    if summary["status"] != "done" or not (cwd / out / "report.html").is_file():
        sys.exit(f"run city did not finish: {printed}")
    return summary["relative_gap"]


def check_wheel(python, wheel, scratch):
    programs, home = install(python, wheel, scratch / "wheel"), scratch / "home"
    home.mkdir()
    home.chmod(0o777)
    run("chmod", "-R", "a+rX,a-w", programs.parent, cwd=scratch)
    with ThreadPoolExecutor() as pool:
        gaps = set(pool.map(lambda out: run_city(programs, home, home, out), "abc"))
    check("read-only, three processes at once on an empty cache agree", len(gaps) == 1)
    compiled = {path: path.stat().st_mtime_ns for path in home.rglob("*.nbc")}
    check("a later run agrees", run_city(programs, home, home) in gaps)
    after = {path: path.stat().st_mtime_ns for path in home.rglob("*.nbc")}
    check("it compiles nothing", compiled and compiled == after)
    check("with no writable home either", run_city(programs, home, programs) in gaps)
    sweep = programs / "equilearn", "sweep", "city", "--vary", "rounds=5,10", "--out", "sweep"
    check("a sweep runs", "2 played" in run(*sweep, cwd=home, home=home))
    said = run(*sweep, "--seed=2", "--scheduler=127.0.0.1:1", cwd=home, home=home, status=2)
    check("a missing Dask says what to install", "equilearn[dask]" in said)
    probe = "import equilearn; equilearn.GameEnv"
    said = run(programs / "python", "-c", probe, cwd=home, home=home, status=1)
    check("a missing PettingZoo says what to install", "equilearn[pettingzoo]" in said)


def check_git(python, url, wheel, scratch):
    programs = install(python, url, scratch / "git")
    check("from git, the city nears equilibrium", run_city(programs, scratch) < 1e-3)
    run(programs / "python", *PIP, *PINNED, f"{wheel}[dask,pettingzoo]", "mypy", cwd=scratch)
    run(programs / "python", "-c", "import distributed; from equilearn import *", cwd=scratch)
    (scratch / "user.py").write_text(TYPED)
    said = run(programs / "mypy", "user.py", cwd=scratch, status=1)
    check("a type checker sees its types", 'expression has type "float"' in said)


def main(pythons):
    url = f"git+{ROOT.as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=ROOT).strip()}"
    for python in pythons or [sys.executable]:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            scratch.chmod(0o755)
            print(run(python, "--version", cwd=scratch).strip(), flush=True)
            run(python, "-m", "venv", "builder", cwd=scratch)
            run(scratch / "builder/bin/python", *PIP, "wheel", "--no-deps", url, cwd=scratch)
            (wheel,) = scratch.glob("*.whl")
            check_wheel(python, wheel, scratch)
            check_git(python, url, wheel, scratch)


if __name__ == "__main__":
    main(sys.argv[1:])
