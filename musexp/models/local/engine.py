"""A loaded model that answers batches of requests."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from jinja2 import TemplateError
from transformers import AutoModelForImageTextToText, AutoProcessor

from musexp.core.chat import Reply, Request
from musexp.core.errors import CallFailed
from musexp.models.local.backbone import LocalBackbone
from musexp.models.local.decoding import Decoder
from musexp.models.local.draft import Draft
from musexp.models.local.grammar import Grammars
from musexp.models.local.hardware import halving, loading, resolve_dtype
from musexp.models.local.template import ChatTemplate, Prompt
from musexp.models.local.vision import Vision

_MB = 2**20


class Engine:
    def __init__(self, model: Any, processor: Any, backbone: LocalBackbone) -> None:
        text_config = model.config.get_text_config()
        self._tokenizer = processor.tokenizer
        self._context_tokens = text_config.max_position_embeddings
        self._end_tokens = torch.tensor(model.generation_config.eos_token_id).reshape(-1).tolist()
        self._vision = Vision(model, processor, backbone.image_cache_mb * _MB)
        self._template = ChatTemplate(processor, backbone.template, backbone.system_role)
        self._decoder = Decoder(model, backbone.prompt_cache_mb * _MB)
        self._grammars = Grammars(self._tokenizer, max(text_config.vocab_size, len(self._tokenizer)), self._end_tokens)

    @classmethod
    def load(cls, backbone: LocalBackbone) -> Self:
        with loading(backbone.model):
            processor = AutoProcessor.from_pretrained(backbone.model, revision=backbone.revision, **backbone.processor)
            model = AutoModelForImageTextToText.from_pretrained(
                backbone.model,
                revision=backbone.revision,
                dtype=resolve_dtype(backbone.dtype, on_cpu=backbone.device_map == "cpu"),
                device_map=backbone.device_map,
            )
            return cls(model, processor, backbone)

    def answer(self, calls: Sequence[tuple[Request, int]]) -> list[Reply | CallFailed]:
        """A reply or a failure for each request and seed. Requests hold no tools."""
        with torch.inference_mode():
            return halving(self._answer, calls)

    def _answer(self, calls: Sequence[tuple[Request, int]]) -> list[Reply | CallFailed]:
        replies: dict[int, Reply | CallFailed] = {}
        prompts: dict[int, Prompt] = {}
        drafts: dict[int, Draft] = {}
        for row, (request, seed) in enumerate(calls):
            try:
                sights = [self._vision.see(picture) for message in request.messages for picture in message.pictures]
                prompt = self._template.prompt(request.messages, request.prefill, sights)
                if len(prompt) < self._context_tokens:
                    drafts[row], prompts[row] = self._draft(request, seed, self._context_tokens - len(prompt)), prompt
                else:
                    replies[row] = Reply(finish="overflow", input_tokens=len(prompt))
            except (OSError, ValueError, TemplateError) as error:
                replies[row] = CallFailed(f"The local model cannot take this request: {error}")
        self._decoder.write(list(prompts.values()), list(drafts.values()))
        replies |= {row: self._reply(calls[row][0], prompts[row], draft) for row, draft in drafts.items()}
        return [replies[row] for row in range(len(calls))]

    def _draft(self, request: Request, seed: int, room: int) -> Draft:
        return Draft(
            temperature=request.temperature or 0.0,
            seed=seed,
            limit=min(request.max_tokens or room, room),
            matcher=self._grammars.matcher(request, gap="" if request.prefill else self._template.reply_gap),
            end_tokens=self._end_tokens,
        )

    def _reply(self, request: Request, prompt: Prompt, draft: Draft) -> Reply | CallFailed:
        if draft.fault:
            return CallFailed(f"The local model could not finish its reply: {draft.fault}")
        written = self._tokenizer.decode(draft.tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        reasoning, _, text = written.rpartition("</think>")
        return Reply(
            text=text if request.prefill else text.lstrip(),
            reasoning=reasoning.removeprefix("<think>").strip(),
            finish="stop" if draft.stopped else "length",
            input_tokens=len(prompt),
            output_tokens=len(draft.tokens),
        )
