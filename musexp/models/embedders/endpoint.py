"""An embedding model on an OpenAI-compatible server."""

from typing import Annotated

from pydantic import PositiveInt

from musexp.core.pool import Pool
from musexp.core.settings import INCIDENTAL
from musexp.models.embedder import Embed, Embedder
from musexp.models.embedders.joint import JointEmbed
from musexp.models.endpoint.service import Service
from musexp.store.shelf import Shelf


class EndpointEmbedder(Embedder, Service):
    weights: str | None = None
    """Tells apart different weights that are served under one name."""
    instruction: str | None = None
    """A system message. With one, every input goes as a conversation, as Qwen3-VL-Embedding expects."""
    max_pixels: PositiveInt | None = None
    """Larger pictures are shrunk. Without a cap they go as they are, and the server resizes them."""
    max_characters: PositiveInt | None = 24_000
    """Longer texts are cut, so as to stay within about 8,192 tokens."""
    batch_size: Annotated[PositiveInt, INCIDENTAL] = 64
    """The most plain texts in one request."""
    max_requests: Annotated[PositiveInt, INCIDENTAL] = 32
    """The most requests in flight."""

    def connect(self, pool: Pool, vectors: Shelf) -> Embed:
        from musexp.models.endpoint.embeddings import EmbeddingClient

        client = pool.get(["endpoint embedder", self.model_dump(mode="json")], lambda: EmbeddingClient(self))
        return JointEmbed(["endpoint", self.identity()], vectors, client.encode)
