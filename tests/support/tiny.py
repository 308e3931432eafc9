"""Models with random weights and a token for each byte, which load in a moment."""

import io

import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from musexp.core.picture import EncodedPicture

CONTEXT = 400
_SPECIAL = [
    "<pad>",
    "<end>",
    "<image>",
    "<fake_token_around_image>",
    "<global-img>",
    "<end_of_utterance>",
    "<v>",
    "</v>",
]
_TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {% for part in m.content %}"
    "{{ part.text if part.type == 'text' else 'PICTURE' }}{% endfor %}<end>{% endfor %}"
    "{{ 'assistant:' if add_generation_prompt }}"
)
_TEXT = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 16,
    "vocab_size": 256 + len(_SPECIAL),
    "max_position_embeddings": CONTEXT,
    "initializer_range": 0.3,
    "pad_token_id": 0,
    "eos_token_id": 1,
}
_TOWER = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "image_size": 32,
    "patch_size": 8,
    "initializer_range": 0.3,
}


def noise(seed, size=(48, 40)):
    pixels = torch.randint(256, (size[1], size[0], 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(seed))
    file = io.BytesIO()
    Image.fromarray(pixels.numpy()).save(file, "PNG")
    return EncodedPicture(file.getvalue)


def tokenizer(**named_tokens):
    tokens = [*_SPECIAL, *sorted(pre_tokenizers.ByteLevel.alphabet())]
    backend = Tokenizer(models.BPE({token: index for index, token in enumerate(tokens)}, []))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    backend.add_special_tokens(_SPECIAL)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", eos_token="<end>", extra_special_tokens=named_tokens
    )


def idefics3():
    """SmolVLM's architecture."""
    config = transformers.Idefics3Config(
        text_config={"model_type": "llama", **_TEXT}, vision_config=_TOWER, image_token_id=2, pad_token_id=0
    )
    images = transformers.Idefics3ImageProcessorPil(
        size={"longest_edge": 32}, max_image_size={"longest_edge": 32}, do_image_splitting=False
    )
    return _model(config), transformers.Idefics3Processor(
        images, tokenizer(), 4, _TEMPLATE.replace("PICTURE", "<image>")
    )


def gemma3():
    """Has sliding windows, and token types that let a picture's tokens see each other."""
    text = {**_TEXT, "sliding_window": 16, "layer_types": ["sliding_attention", "full_attention"]}
    config = transformers.Gemma3Config(
        text_config=text, vision_config=_TOWER, mm_tokens_per_image=4, image_token_index=2, tie_word_embeddings=False
    )
    model = _model(config)
    torch.nn.init.normal_(model.model.multi_modal_projector.mm_input_projection_weight)
    torch.nn.init.normal_(model.model.vision_tower.embeddings.patch_embedding.weight, std=30)
    images = transformers.Gemma3ImageProcessorPil(size={"height": 32, "width": 32})
    words = tokenizer(image_token="<image>", boi_token="<v>", eoi_token="</v>")
    return model, transformers.Gemma3Processor(images, words, _TEMPLATE.replace("PICTURE", "<v>"), 4)


def qwen3_vl():
    """Has positions on three axes, and image features for several layers."""
    return _qwen(transformers.Qwen3VLConfig, {}, {"deepstack_visual_indexes": [0]})


def qwen3_5():
    """Has recurrent layers."""
    text = {"layer_types": ["linear_attention", "full_attention"], "linear_key_head_dim": 8, "linear_value_head_dim": 8}
    return _qwen(transformers.Qwen3_5Config, text, {})


def bert():
    """MiniLM's architecture."""
    return transformers.BertModel(transformers.BertConfig(**_TEXT)), tokenizer()


def siglip():
    config = transformers.SiglipConfig(text_config={**_TEXT, "bos_token_id": 1}, vision_config=_TOWER)
    return transformers.SiglipModel(config), transformers.SiglipImageProcessorPil(size={"height": 32, "width": 32})


class _StillQwenProcessor(transformers.ProcessorMixin):
    """Qwen's processor without its video half, which needs torchvision."""

    def __init__(self, image_processor, tokenizer, chat_template):
        self.image_token, self.image_token_id = "<image>", 2
        super().__init__(image_processor, tokenizer, chat_template=chat_template)

    def __call__(self, **inputs):
        return super().__call__(return_mm_token_type_ids=True, **inputs)

    def replace_image_token(self, image_inputs, image_idx, **_):
        return self.image_token * int(image_inputs["image_grid_thw"][image_idx].prod() // 4)


def _qwen(kind, text, vision):
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [4, 2, 2], "partial_rotary_factor": 1.0}
    tower = {"depth": 1, "hidden_size": 16, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 32}
    config = kind(
        text_config={**_TEXT, "rope_parameters": rope, **text},
        vision_config={**tower, "patch_size": 8, "num_position_embeddings": 16, "initializer_range": 0.3, **vision},
        image_token_id=2,
        vision_start_token_id=6,
        vision_end_token_id=7,
    )
    images = transformers.Qwen2VLImageProcessorPil(patch_size=8, size={"shortest_edge": 256, "longest_edge": 4096})
    return _model(config), _StillQwenProcessor(images, tokenizer(), _TEMPLATE.replace("PICTURE", "<v><image></v>"))


def _model(config):
    torch.manual_seed(0)
    model = transformers.AutoModelForImageTextToText.from_config(config).eval()
    model.generation_config.eos_token_id = 1
    return model
