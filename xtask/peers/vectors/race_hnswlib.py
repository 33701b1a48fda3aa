"""hnswlib's side of the race.

Usage: race_hnswlib.py FOLDER

Prints the lowest `ef` that reaches the recall, that recall, queries a second, megabytes, and seconds to build.
"""

import sys
from pathlib import Path
from time import process_time

import hnswlib
import numpy as np

DIMENSION = 384
K = 10
GOAL = 0.95
PASSES = 5


def resident_megabytes() -> float:
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmRSS:"))
    return int(line.split()[1]) * 1024 / 1e6


def main(folder: Path) -> None:
    vectors = np.fromfile(folder / "vectors.f32", dtype="<f4").reshape(-1, DIMENSION)
    queries = np.fromfile(folder / "queries.f32", dtype="<f4").reshape(-1, DIMENSION)
    truth = np.loadtxt(folder / "truth.txt", dtype=np.uint64).reshape(-1, K)

    before, start = resident_megabytes(), process_time()
    # The vectors have length one, so the inner product is the cosine, and the faster of the two.
    index = hnswlib.Index(space="ip", dim=DIMENSION)
    index.init_index(max_elements=len(vectors), M=16, ef_construction=100)
    index.add_items(vectors, num_threads=1)
    build = process_time() - start

    def search() -> tuple[float, float]:
        start = process_time()
        found = index.knn_query(queries, k=K, num_threads=1)[0]
        speed = len(queries) / (process_time() - start)
        return float((found[:, :, None] == truth[:, None, :]).sum() / truth.size), speed

    for ef in (round(K * 1.1**step) for step in range(60)):
        index.set_ef(ef)
        recall = search()[0]
        if recall >= GOAL:
            break
    speed = max(search()[1] for _ in range(PASSES))
    print(f"ef={ef} {recall:.3f} {speed:.0f} {resident_megabytes() - before:.0f} {build:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
