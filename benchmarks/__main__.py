import argparse
import importlib

from benchmarks import report

PARTS = {
    "peers": "against_peers",
    "space_time": "space_time",
    "budgets": "budgets",
    "features": "features",
}

parser = argparse.ArgumentParser("python -m benchmarks", description="Time us and the peers.")
parser.add_argument("--only", choices=PARTS, action="append", help="repeat for more parts")
parser.add_argument("--quick", action="store_true", help="short runs that leave the docs alone")
arguments = parser.parse_args()

for part in arguments.only or PARTS:
    table = importlib.import_module(f"benchmarks.{PARTS[part]}").measure(arguments.quick)
    text = f"{report.markdown(table)}\n\n{report.machine()}"
    print(f"\n{text}\n", flush=True)
    if not arguments.quick:
        report.write_block(part, text)
