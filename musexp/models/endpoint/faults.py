"""What a failed request means, read from the status, headers and body that providers send."""

import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from enum import Enum, auto

from pydantic import JsonValue
from pydantic_core import from_json

_QUOTED_CHARACTERS = 300


class Kind(Enum):
    # Another attempt may succeed.
    UNREACHABLE = auto()
    NOT_READY = auto()
    TIMEOUT = auto()
    RATE_LIMIT = auto()
    GLITCH = auto()
    # The model's answer to this request.
    OVERFLOW = auto()
    REFUSAL = auto()
    OUT_OF_TOKENS = auto()
    # Another attempt would end in the same way: for this request, or for all.
    REJECTED = auto()
    FATAL = auto()


TRANSIENT = {Kind.UNREACHABLE, Kind.NOT_READY, Kind.TIMEOUT, Kind.RATE_LIMIT, Kind.GLITCH}
ANSWERS = {Kind.OVERFLOW, Kind.REFUSAL, Kind.OUT_OF_TOKENS}


class Fault(Exception):
    """One failed attempt. `cause` follows the model's name in a sentence, and never holds the key."""

    def __init__(self, kind: Kind, cause: str, remedy: str = "", retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.kind, self.cause, self.remedy, self.retry_after = kind, cause, remedy, retry_after


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_BAD_KEY = _any_of("invalid_api_key", "API_KEY_INVALID", "API key (not valid|expired)", "pass a valid API key")
_NO_QUOTA = _any_of(
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit_exceeded",
    "billing_(not_active|hard_limit)",
    r'"quotaId": ?"\w*PerDay',
)
_NO_MODEL = _any_of("model_not_found", r"model\b.{0,200}(does not exist|not found)", "(invalid|unknown) model")
_OVERFLOW = _any_of(
    "context_length_exceeded",
    "context (length|window|size)",
    "maximum model length",
    "max_model_len",
    "input token count.{0,40}exceeds",
    "prompt is too long",
)
_REFUSAL = _any_of("content_filter", "content_policy", "invalid_prompt", "PROHIBITED_CONTENT", "safety system")
_OUT_OF_TOKENS = _any_of("model output limit was reached")
_TOO_MANY_IMAGES = _any_of(r"at most \d+ image", "too many images")
_BAD_PARAMETER = _any_of(
    "unsupported[_ ](parameter|value)",
    "unknown[_ ](parameter|name|field)",
    "unrecognized request argument",
    "unexpected (fields|keys)",
    "extra inputs are not permitted",
    "max_tokens is too large",
    "tool-call-parser",
    "does not support (tools|function)",
    "thought_signature",
    "invalid schema",
    "response_format",
    "not a multimodal model",
)
_RETRY_DELAY = re.compile(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"')
_NUMBER = re.compile(r"\d+(\.\d+)?")


def diagnose(status: int, headers: Mapping[str, str], body: str, key_name: str | None) -> Fault:
    """The fault behind an HTTP error. `key_name` is the variable whose key was sent."""
    said = f"(HTTP {status}: {quote(body)})"
    if status == 401 or (status < 500 and _BAD_KEY.search(body)):
        # Providers repeat part of a wrong key, so their words are left out.
        if key_name is None:
            return Fault(Kind.FATAL, f"needs an API key (HTTP {status})", "Name its variable in api_key_env.")
        return Fault(Kind.FATAL, f"rejected the API key (HTTP {status})", f"Check the key in {key_name}.")
    if status == 402 or _NO_QUOTA.search(body):
        return Fault(Kind.FATAL, f"has no quota left {said}", "Add credit or await the reset, then run this again.")
    if status == 413 or (status == 429 and "Request too large" in body):
        return Fault(Kind.REJECTED, f"takes no request this large {said}", "Set max_request_mb, or cap image size.")
    if status == 429:
        remedy = "Check the account's rate limits and quota, or raise retries.patience."
        return Fault(Kind.RATE_LIMIT, f"is rate limited {said}", remedy, _retry_after(headers, body))
    if status in (408, 409) or status >= 500:
        kind = Kind.NOT_READY if status in (502, 503) else Kind.GLITCH
        return Fault(kind, f"failed {said}", "Check the server's log or status page.", _retry_after(headers, body))
    if status == 403:
        return Fault(Kind.FATAL, f"denied access {said}", "Check api_key_env, and that its key may use this model.")
    return _rejection(status, body, said)


def _rejection(status: int, body: str, said: str) -> Fault:
    """The fault of a request that was read and turned down, which only the server's words tell apart."""
    if _OVERFLOW.search(body):
        remedy = "Send less, or serve it with a longer one and set weights to a new label, as overflows are stored."
        return Fault(Kind.OVERFLOW, f"has too short a context {said}", remedy)
    if _REFUSAL.search(body):
        return Fault(Kind.REFUSAL, f"refused the content {said}", "The refusal is stored as its reply.")
    if _OUT_OF_TOKENS.search(body):
        return Fault(Kind.OUT_OF_TOKENS, f"ran out of tokens {said}", "Raise max_tokens, which includes thinking.")
    if _TOO_MANY_IMAGES.search(body):
        remedy = "Set max_images to that limit, or raise the server's (--limit-mm-per-prompt on vLLM)."
        return Fault(Kind.REJECTED, f"takes fewer pictures {said}", remedy)
    if status < 400 or status in (404, 405, 410) or _NO_MODEL.search(body):
        return Fault(Kind.FATAL, f"was not found {said}", "Check model, and base_url, which usually ends in /v1.")
    remedy = "Change the server's flags, or declare what it lacks in the config (see docs/endpoints.md)."
    if _BAD_PARAMETER.search(body):
        return Fault(Kind.FATAL, f"rejected a parameter {said}", remedy)
    return Fault(Kind.REJECTED, f"rejected the request {said}", remedy)


def quote(body: str) -> str:
    """The server's own words, on one short line."""
    try:
        words = _message(from_json(body))
    except ValueError:
        words = body
    line = "".join(filter(str.isprintable, " ".join(words.split())[:_QUOTED_CHARACTERS]))
    return line or "no message"


def _message(error: JsonValue) -> str:
    match error:
        case [inner, *_] | {"error": inner} | {"message": inner} | {"detail": inner}:
            return _message(inner)
    return str(error)


def _retry_after(headers: Mapping[str, str], body: str) -> float:
    if _NUMBER.fullmatch(milliseconds := headers.get("retry-after-ms", "").strip()):
        return float(milliseconds) / 1000
    header = headers.get("retry-after", "").strip()
    if _NUMBER.fullmatch(header):
        return float(header)
    if date := parsedate_tz(header):
        return max(0.0, mktime_tz(date) - time.time())
    delay = _RETRY_DELAY.search(body)
    return float(delay[1]) if delay else 0.0
