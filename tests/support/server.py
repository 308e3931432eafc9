"""A scripted OpenAI-compatible server on loopback."""

import asyncio
import hashlib
import inspect
import json
import random
import re
import threading

import numpy as np
from aiohttp import web


def text_of(body):
    """All the text in a chat request."""
    parts = []
    for message in body["messages"]:
        content = message.get("content") or ""
        parts += [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    return "\n".join(parts)


def images_of(body):
    """The data URL of every image in a chat request."""
    lists = [message["content"] for message in body["messages"] if isinstance(message.get("content"), list)]
    return [part["image_url"]["url"] for parts in lists for part in parts if part["type"] == "image_url"]


def schema_of(body):
    return body.get("response_format", {}).get("json_schema", {}).get("schema")


def tools_of(body):
    return {tool["function"]["name"]: tool["function"] for tool in body.get("tools", [])}


def forced_tool(body):
    choice = body.get("tool_choice")
    if isinstance(choice, dict):
        return choice["function"]["name"]
    return next(iter(tools_of(body))) if choice == "required" else None


def tool_call(name, **arguments):
    """An assistant message that calls a tool."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    call_id = hashlib.sha256(json.dumps(function).encode()).hexdigest()[:12]
    return {
        "content": None,
        "tool_calls": [{"id": f"call_{call_id}", "type": "function", "function": function}],
    }


def instance_of(schema, rng, root=None):
    """A seeded value that fits a JSON schema."""
    root = root or schema
    if "$ref" in schema:
        return instance_of(root["$defs"][schema["$ref"].rsplit("/", 1)[1]], rng, root)
    if "anyOf" in schema:
        return instance_of(rng.choice(schema["anyOf"]), rng, root)
    if "const" in schema or "enum" in schema:
        return rng.choice(schema.get("enum") or [schema["const"]])
    match schema.get("type"):
        case "object":
            return {name: instance_of(field, rng, root) for name, field in schema.get("properties", {}).items()}
        case "array":
            return [instance_of(schema["items"], rng, root) for _ in range(max(1, schema.get("minItems", 1)))]
        case "integer" | "number":
            return rng.randint(int(schema.get("minimum", 0)), int(schema.get("maximum", 10)))
        case "boolean":
            return rng.random() < 0.7
        case "null":
            return None
    return f"Check the picture for detail {rng.randrange(10**6)}."


def plausible(body):
    """The default script: a well-formed reply that depends on the request alone."""
    rng = random.Random(json.dumps(body, sort_keys=True))
    if name := forced_tool(body):
        return tool_call(name, **instance_of(tools_of(body)[name]["parameters"], rng))
    if schema := schema_of(body):
        return json.dumps(instance_of(schema, rng))
    return f"Looking closely.\nAnswer: {rng.choice('AB')}"


def bag_of_words(text, size=256):
    """A stand-in embedding in which texts that share words are near each other."""
    vector = np.full(size, 1e-3)
    for word in re.findall(r"\w+", text.lower()):
        vector[int(hashlib.sha256(word.encode()).hexdigest(), 16) % size] += 1
    return (vector / np.linalg.norm(vector)).tolist()


class ScriptedServer:
    """Answers each chat request with `script(body)`, which may be async.

    A script returns the reply's text, an assistant message (with an optional `finish_reason`), an
    aiohttp response, or None to leave the request to `plausible`. A `guard(request, body)` sees
    chat and embedding requests first, and may return a response of its own.
    """

    def __init__(self, script=plausible, guard=None):
        self.script, self.guard = script, guard
        self.requests, self.embedding_requests = [], []
        self.in_flight = self.most_in_flight = 0

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def overrides(self, *roles):
        """The command-line overrides that point roles at this server."""
        return [
            override
            for role in roles or ("backbone", "embedder")
            for override in (f"{role}=endpoint", f"{role}.base_url={self.url}", f"{role}.model=scripted")
        ]

    async def _start(self):
        app = web.Application(client_max_size=2**28)
        app.add_routes(
            [
                web.post("/v1/chat/completions", self._chat),
                web.post("/v1/embeddings", self._embeddings),
                web.get("/v1/models", self._models),
            ]
        )
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _models(self, request):
        return web.json_response({"object": "list", "data": [{"id": "scripted", "object": "model"}]})

    async def _chat(self, request):
        body = await request.json()
        if self.guard and (response := await _result(self.guard(request, body))) is not None:
            return response
        self.requests.append(body)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = await _result(self.script(body))
        finally:
            self.in_flight -= 1
        reply = plausible(body) if reply is None else reply
        if isinstance(reply, web.StreamResponse):
            return reply
        message = {"role": "assistant", **({"content": reply} if isinstance(reply, str) else reply)}
        finish = message.pop("finish_reason", "tool_calls" if message.get("tool_calls") else "stop")
        usage = {"prompt_tokens": len(text_of(body)) // 4, "completion_tokens": len(json.dumps(message)) // 4}
        usage["total_tokens"] = sum(usage.values())
        choices = [{"index": 0, "message": message, "finish_reason": finish}]
        return web.json_response({"id": "scripted", "model": body["model"], "choices": choices, "usage": usage})

    async def _embeddings(self, request):
        body = await request.json()
        if self.guard and (response := await _result(self.guard(request, body))) is not None:
            return response
        self.embedding_requests.append(body)
        if "messages" in body:
            several = isinstance(body["messages"][0], list)
            chats = [{"messages": chat} for chat in (body["messages"] if several else [body["messages"]])]
            texts = [
                " ".join([text_of(chat), *(hashlib.sha256(url.encode()).hexdigest() for url in images_of(chat))])
                for chat in chats
            ]
        else:
            texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        data = [{"object": "embedding", "index": i, "embedding": bag_of_words(text)} for i, text in enumerate(texts)]
        return web.json_response({"object": "list", "model": body["model"], "data": data})


async def _result(value):
    return await value if inspect.isawaitable(value) else value
