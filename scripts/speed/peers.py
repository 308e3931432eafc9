"""The work of `throughput.py`, done without musexp: PEER URL PROBLEMS SLOTS FOLDER."""

import asyncio
import base64
import json
import sys
from pathlib import Path


def with_inspect(url: str, rows: list[dict[str, str]], slots: int, folder: str) -> None:
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, get_model
    from inspect_ai.scorer import includes

    def sample(row: dict[str, str]) -> Sample:
        content = [ContentImage(image=row["image"]), ContentText(text=row["question"])]
        return Sample([ChatMessageUser(content=content)], target=row["answer"])

    model = get_model("openai-api/loopback/scripted", base_url=url, api_key="unused")
    task = inspect_ai.Task([sample(row) for row in rows], scorer=includes())
    (log,) = inspect_ai.eval(task, model=model, max_connections=slots, log_dir=folder, display="none")
    if log.status != "success":
        sys.exit(log.error.message)


async def with_bare_client(url: str, rows: list[dict[str, str]], slots: int) -> None:
    """Stores and scores nothing, so no framework can be faster."""
    import openai

    client, free = openai.AsyncOpenAI(base_url=url, api_key="unused"), asyncio.Semaphore(slots)

    async def ask(row: dict[str, str]) -> None:
        async with free:
            picture = "data:image/jpeg;base64," + base64.b64encode(Path(row["image"]).read_bytes()).decode()
            content = [{"type": "image_url", "image_url": {"url": picture}}, {"type": "text", "text": row["question"]}]
            await client.chat.completions.create(model="scripted", messages=[{"role": "user", "content": content}])

    await asyncio.gather(*map(ask, rows))


if __name__ == "__main__":
    peer, url, problems, slots, folder = sys.argv[1:]
    rows = [json.loads(line) for line in Path(problems).read_text().splitlines()]
    rows = [row | {"image": str(Path(problems).with_name(row["image"]).absolute())} for row in rows]
    if peer == "inspect":
        with_inspect(url, rows, int(slots), folder)
    else:
        asyncio.run(with_bare_client(url, rows, int(slots)))
