"""Each interface's speed beside an earlier commit's: `python -m benchmarks.against_release [REV]`.

Each tree runs in a process of its own, and the two take turns.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

RELEASE = "f77f60b"
ROUNDS = 15
NETWORK_TASKS = "radar/ModeSelection-v0", "radar/QuietTracking-v0"
STAP_TASKS = "radar/StapLocalization-v0", "radar/StapAdaptation-v0", "radar/StapSearch-v0"

# A call of `benchmarks.interfaces`, and the steps in a round.
CASES = [
    *((f"vector({task!r}, 256)", 25) for task in NETWORK_TASKS + STAP_TASKS),
    *((f"sb3({task!r}, 256)", 25) for task in NETWORK_TASKS + STAP_TASKS[:1]),
    *((f"single({task!r})", 500) for task in NETWORK_TASKS + STAP_TASKS),
    *((f"{view}({task!r})", 500) for view in ("our_parallel", "aec") for task in NETWORK_TASKS),
]
_WORKER = """
import sys, time
from benchmarks import interfaces
made = None
for line in sys.stdin:
    calls, case = line.split(maxsplit=1)
    if case != made:
        made, run = case, eval(case, vars(interfaces)).run
        run()
    started_s = time.process_time()
    units = sum(run() for _ in range(int(calls)))
    print(units, time.process_time() - started_s, flush=True)
"""


def start(tree: Path) -> subprocess.Popen[str]:
    paths = os.pathsep.join([str(tree), str(tree / "baselines")])
    return subprocess.Popen(
        [sys.executable, "-c", _WORKER],
        cwd=tree,
        env=os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def rates(workers: list[subprocess.Popen[str]], case: str, calls: int, rounds: int) -> list[float]:
    totals = [[0.0, 0.0] for _ in workers]
    for _ in range(rounds):
        for worker, total in zip(workers, totals, strict=True):
            print(calls, case, file=worker.stdin, flush=True)
            units, spent_s = map(float, worker.stdout.readline().split())
            total[:] = total[0] + units, total[1] + spent_s
    return [units / spent_s for units, spent_s in totals]


def main(revision: str = RELEASE) -> None:
    root = Path(__file__).parents[1]
    archive = subprocess.check_output(["git", "archive", "--end-of-options", revision], cwd=root)
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        with start(root) as now, start(Path(folder)) as then:
            print(f"| Workload | Steps/s | At {revision} | Ratio |\n|---|--:|--:|--:|")
            for case, calls in CASES:
                ours, theirs = rates([now, then], case, calls, ROUNDS)
                print(
                    f"| `{case}` | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.2f}× |", flush=True
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
