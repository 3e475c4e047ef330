"""Decodes many messages, 1% of them bad, on several threads, and writes the rows as ORC.

It fails unless the counts are exact, resident memory is flat, and nothing is left allocated.
Usage: soak.py [MESSAGES]
"""

import gc
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

import wirecol

PROTO = Path(__file__).parents[2] / "examples" / "shop.proto"
THREADS = 4
BATCH = 5000
BATCHES_PER_FILE = 50
BAD = [b"\x12\x01\xff", b"\x08\x80", b"\x22\x05\x0a\x01"]
ALLOWED_GROWTH = 1.1


def make_batch(seed):
    """Returns messages, the indexes of the bad ones, and the sum of the good ones' ids."""
    rng = random.Random(seed)
    rows = [
        {
            "id": rng.randrange(1 << 30),
            "customer": "c" * rng.randrange(30),
            "items": [{"sku": str(rng.random()), "quantity": k} for k in range(rng.randrange(4))],
        }
        for _ in range(BATCH)
    ]
    encoder = wirecol.Encoder.from_proto(PROTO, "shop.Order")
    messages = encoder.encode(pa.Table.from_pylist(rows)).to_pylist()
    bad = sorted(rng.sample(range(BATCH), BATCH // 100))
    for index in bad:
        messages[index] = messages[index] + rng.choice(BAD)
        rows[index]["id"] = 0
    return pa.array(messages), bad, sum(row["id"] for row in rows)


class Discard:
    def write(self, data):
        pass


def work(batches, count):
    """Opens a new decoder and writer for each file, so that handles are soaked too."""
    good = bad = 0
    for first in range(0, count, BATCHES_PER_FILE):
        decoder = wirecol.Decoder.from_proto(PROTO, "shop.Order")
        with decoder, wirecol.OrcWriter(Discard(), decoder.schema) as writer:
            for number in range(first, min(first + BATCHES_PER_FILE, count)):
                messages, bad_indexes, id_sum = batches[number % len(batches)]
                rows, rejects = decoder.try_decode(messages)
                assert rejects["index"].to_pylist() == bad_indexes
                assert pc.sum(rows["id"]).as_py() == id_sum
                writer.write(rows)
                good, bad = good + len(rows), bad + len(rejects)
    return good, bad


def resident_mib():
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) / 1024


def main(total):
    batches = [make_batch(seed) for seed in range(7)]
    count = total // BATCH // THREADS
    started, samples = time.monotonic(), []
    with ThreadPoolExecutor(THREADS) as pool:
        futures = [pool.submit(work, batches, count) for _ in range(THREADS)]
        while not wait(futures, timeout=0.05, return_when="FIRST_COMPLETED").done:
            samples.append(resident_mib())
    good, bad = map(sum, zip(*(future.result() for future in futures), strict=True))
    gc.collect()

    size = len(samples) // 4
    quarters = [statistics.median(samples[k * size : (k + 1) * size]) for k in range(4)]
    seconds = time.monotonic() - started
    print(f"{good:,} rows and {bad:,} rejects on {THREADS} threads in {seconds:.0f} s")
    print("median RSS in each quarter of the run, MiB:", *(f"{mib:.0f}" for mib in quarters))
    print(
        f"peak RSS {max(samples):.0f} MiB; allocated_bytes at the end {wirecol.allocated_bytes()}"
    )
    assert (good + bad, bad * 100) == (count * BATCH * THREADS,) * 2
    assert quarters[3] <= quarters[1] * ALLOWED_GROWTH, "resident memory grows"
    assert wirecol.allocated_bytes() == 0


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000_000)
