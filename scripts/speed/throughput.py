"""How busy a whole command keeps a slow server's slots, for musexp and for its peers."""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from tests.support.server import ScriptedServer, forced_tool, instance_of, schema_of, text_of, tool_call, tools_of

SLOTS = 64
SIZE = (2240, 1584)
LATENCY_SIGMA = 0.5
TRAINING_PROBLEMS = 64
PEERS = Path(__file__).with_name("peers.py")


class SlowServer(ScriptedServer):
    """Replies after a log-normal wait with a mean of one second, and notes when each request was in it."""

    def __init__(self) -> None:
        super().__init__(self._reply)
        self.requests, self.embedding_requests = deque(maxlen=0), deque(maxlen=0)
        self.restart()

    def restart(self) -> None:
        self.spans: list[tuple[float, float]] = []
        self._latencies = random.Random(0)

    @property
    def busy(self) -> float:
        """The share of slots in use from the first request to the last."""
        starts, ends = np.array(self.spans).T
        return float((np.minimum(ends, starts.max()) - starts).sum() / (SLOTS * np.ptp(starts)))

    async def _reply(self, body: dict[str, Any]) -> Any:
        start = time.perf_counter()
        await asyncio.sleep(self._latencies.lognormvariate(-(LATENCY_SIGMA**2) / 2, LATENCY_SIGMA))
        self.spans.append((start, time.perf_counter()))
        rng = random.Random(text_of(body))
        if name := forced_tool(body):
            return tool_call(name, view=rng.choice(tools_of(body)[name]["parameters"]["properties"]["view"]["enum"]))
        if schema := schema_of(body):
            return json.dumps(instance_of(schema, rng))
        if "crop" in tools_of(body) and "Cropped" not in text_of(body):
            return tool_call("crop", image="img_0", bbox_2d=[0.25, 0.25, 0.5, 0.5])
        return "Answer: A"


def write_problems(folder: Path, numbers: range) -> Path:
    """Each has its own JPEG of about 540 kB, which is kept for later runs."""
    folder.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng(0).integers(256, size=(SIZE[1] // 15, SIZE[0] // 15, 3), dtype=np.uint8)
    scene = Image.fromarray(noise).resize(SIZE, Image.Resampling.BICUBIC)
    rows = []
    for number in numbers:
        if not (folder / f"{number}.jpg").exists():
            picture = scene.copy()
            ImageDraw.Draw(picture).text((99, 99), str(number), font_size=60)
            picture.save(folder / f"{number}.jpg", quality=79)
        question = f"What lies on shelf {number}?"
        rows.append({"question": question, "choices": ["a cup", "a key"], "answer": "A", "image": f"{number}.jpg"})
    path = folder / f"{numbers.start}-{numbers.stop}.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def measure(name: str, command: list[str], server: SlowServer) -> None:
    server.restart()
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            output.seek(0)
            sys.exit(f"{name} failed:\n{output.read().decode()}")
    print(
        f"{name}: {len(server.spans)} calls, {server.busy:.1%} of slots busy, {seconds:.1f} s in all "
        f"({server.spans[0][0] - start:.1f} s before the first call), {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
        f"{usage.ru_maxrss / 2**20:.2f} GB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="+", choices=["cot", "muse", "bare", "inspect"])
    parser.add_argument("--problems", type=int, default=800)
    parser.add_argument("--pictures", type=Path, default=Path("outputs/speed"), help="where the JPEGs are kept")
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter that has inspect_ai")
    options = parser.parse_args()
    os.environ.update(WANDB_MODE="offline")
    test = write_problems(options.pictures, range(TRAINING_PROBLEMS, TRAINING_PROBLEMS + options.problems))
    train = write_problems(options.pictures, range(TRAINING_PROBLEMS))

    with SlowServer() as server:
        for work in options.work:
            with tempfile.TemporaryDirectory() as workspace:
                musexp = [sys.executable, "-m", "musexp", f"workspace={workspace}", f"concurrency={SLOTS}"]
                musexp += [*server.overrides(), "benchmark=custom", f"benchmark.path={test}", "split.train_fraction=0"]
                if work == "cot":
                    measure("musexp, cot", [*musexp, "agent=cot"], server)
                elif work == "muse":
                    musexp += ["memory=muse", "source=custom", f"source.path={train}", "source.name=train"]
                    subprocess.run([*musexp[:3], "build", *musexp[3:]], check=True, capture_output=True)
                    measure("musexp, react with muse", musexp, server)
                else:
                    peer = [options.peer_python, str(PEERS), work, server.url, str(test), str(SLOTS), workspace]
                    measure(work, peer, server)


if __name__ == "__main__":
    main()
