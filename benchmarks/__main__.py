import argparse
import importlib

from benchmarks import report

# Each part's module, and the page that holds its table.
PARTS = {
    "peers": ("against_peers", "performance.md"),
    "space_time": ("space_time", "performance.md"),
    "budgets": ("budgets", "performance.md"),
    "interfaces": ("each_interface", "timings.md"),
    "features": ("features", "timings.md"),
    "decisions": ("decisions", "timings.md"),
}

parser = argparse.ArgumentParser("python -m benchmarks", description="Time us and the peers.")
parser.add_argument("--only", choices=PARTS, action="append", help="repeat for more parts")
parser.add_argument("--quick", action="store_true", help="short runs that leave the docs alone")
arguments = parser.parse_args()

for part in arguments.only or PARTS:
    module, page = PARTS[part]
    table = importlib.import_module(f"benchmarks.{module}").measure(arguments.quick)
    text = f"{report.markdown(table)}\n\n{report.machine()}"
    print(f"\n{text}\n", flush=True)
    if not arguments.quick:
        report.write_block(page, part, text)
