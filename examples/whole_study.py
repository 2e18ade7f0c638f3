"""From your own nodes on real terrain to a paper's table and figure, in `study/`.

python examples/whole_study.py TERRAIN.tif LATITUDE LONGITUDE
"""

import sys

from radar_baselines import sweep
from radar_baselines.mappo.training import train

TASK = "radar/SilentWatch-v0"
NODES_KM = [[1, 1], [4, 0.5], [7, 1.5], [1, 4.5], [4, 4], [7.5, 4], [2, 7], [6, 7.5]]


def main(terrain: str, origin: tuple[float, float], steps: int = 5_000_000, **options):
    site = {"terrain": terrain, "origin": origin, "region_km": 8, "node_positions_km": NODES_KM}
    train(TASK, "study/mappo", seeds=range(5), settings=site, steps=steps)

    policies = {"mine": "study/mappo", "cued": "cued", "periodic": "periodic"}
    prices_m, metrics = [75, 150, 300], ["return", "gospa_m"]
    options |= {"out": "study/price", "metrics": metrics}
    return sweep(policies, TASK, "radar_price_m", prices_m, **options, **site).table(
        metrics=metrics
    )


if __name__ == "__main__":
    print(main(sys.argv[1], (float(sys.argv[2]), float(sys.argv[3]))))
