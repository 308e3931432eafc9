"""Times the local backbone against a plain `generate` loop, on four sampled rollouts of each problem."""

import argparse
import asyncio
import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from musexp.core.chat import Request, user
from musexp.core.picture import Picture
from musexp.core.pool import Pool
from musexp.models.local.backbone import LocalBackbone
from musexp.models.local.hardware import resolve_dtype

ROLLOUTS = 4
TOKENS = 16
QUESTION = "Describe this picture in as much detail as you can, from its colours to its shapes."


@contextmanager
def timed(name: str, calls: int) -> Iterator[list[int]]:
    """Prints the time for a call. The caller adds each reply's length to the list."""
    lengths: list[int] = []
    wall, cpu = time.perf_counter(), time.process_time()
    yield lengths
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(
        f"{name}: {wall / calls:.2f} s a call ({cpu / calls:.2f} s of CPU), {sum(lengths) / calls:.1f} tokens a reply"
    )


def plain(backbone: LocalBackbone, pictures: list[Picture]) -> None:
    processor = AutoProcessor.from_pretrained(backbone.model, **backbone.processor)
    dtype = resolve_dtype(backbone.dtype)
    model = AutoModelForImageTextToText.from_pretrained(backbone.model, dtype=dtype, device_map=backbone.device_map)
    turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": QUESTION}]}
    prompt = processor.apply_chat_template([turn], add_generation_prompt=True)
    model.generate(**processor(text=["Warm up."], return_tensors="pt").to(model.device), max_new_tokens=1)
    with timed("generate loop", ROLLOUTS * len(pictures)) as lengths:
        for picture in pictures * ROLLOUTS:
            inputs = processor(text=[prompt], images=[[picture.open()]], return_tensors="pt").to(model.device)
            output = model.generate(**inputs, do_sample=True, temperature=0.7, max_new_tokens=TOKENS)
            lengths.append(output.shape[1] - inputs["input_ids"].shape[1])


async def batched(backbone: LocalBackbone, pictures: list[Picture]) -> None:
    client = backbone.connect(Pool())
    await client.complete(Request((user("Warm up."),), max_tokens=1), 0)
    requests = [Request((user(picture, QUESTION),), temperature=0.7, max_tokens=TOKENS) for picture in pictures]
    with timed("local backbone", ROLLOUTS * len(pictures)) as lengths:
        calls = (client.complete(request, seed) for request in requests for seed in range(ROLLOUTS))
        lengths += [reply.output_tokens for reply in await asyncio.gather(*calls)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path, help="a local backbone's YAML file")
    parser.add_argument("--problems", type=int, default=2)
    options = parser.parse_args()
    backbone = LocalBackbone.model_validate(yaml.safe_load(options.config.read_bytes()))
    fractals = (Image.effect_mandelbrot((512, 512), (-2, -1, 1, 1 + shift), 50) for shift in range(options.problems))
    pictures = [Picture.from_image(fractal) for fractal in fractals]
    plain(backbone, pictures)
    gc.collect()
    asyncio.run(batched(backbone, pictures))


if __name__ == "__main__":
    main()
