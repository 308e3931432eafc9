"""Pictures with known content, a detector that really finds things in them, and desks to put them on."""

import json

from PIL import Image, ImageDraw, ImageFont

from musexp.core.picture import Picture
from musexp.tools.base import Desk

LABEL = "KX-4729"
SIGN = (2640, 1200, 2880, 1440)
"""Where `street` has its red sign, which fills one of the detector's patches."""
DOOR = (480, 480, 720, 720)


def street():
    """A grey 4K picture with a blue door, and a red sign that bears `LABEL` in small print."""
    image = Image.new("RGB", (3840, 2160), "grey")
    image.paste("red", SIGN)
    image.paste("blue", DOOR)
    image.paste("white", (2705, 1302, 2815, 1338))
    ImageDraw.Draw(image).text((2760, 1320), LABEL, "black", ImageFont.load_default(20), anchor="mm")
    return Picture.from_image(image)


def quarters(size=(400, 200)):
    """Red and green above, blue and yellow below."""
    image = Image.new("RGB", (2, 2))
    image.putdata([(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)])
    return Picture.from_image(image.resize(size, Image.Resampling.NEAREST))


def desk_with(workbench, *pictures, **settings):
    desk = Desk(workbench, **settings)
    for picture in pictures:
        desk.add(picture)
    return desk


async def use(tool, desk, **arguments):
    return await tool.call(json.dumps(arguments), desk)


def save_colour_detector(folder):
    """Saves an OWLv2 whose weights are set so that "red" and "blue" find patches of those colours.

    It cuts the padded picture into 16 x 16 patches. A box starts at its patch and is two patches wide and high.
    """
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    tower = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.Owlv2Config(
        text_config={**tower, "vocab_size": 4, "bos_token_id": None, "eos_token_id": None},
        vision_config={**tower, "image_size": 128, "patch_size": 8},
        projection_dim=8,
    )
    model = transformers.Owlv2ForObjectDetection(config).requires_grad_(False)
    for name, weights in model.named_parameters():
        weights.fill_(1 if "norm" in name and name.endswith("weight") else 0)

    # Each feature is a pair of opposite values, which layer normalisation only rescales.
    red, blue, constant = (torch.eye(8)[index] - torch.eye(8)[index + 1] for index in (0, 2, 4))
    vision = model.owlv2.vision_model.embeddings
    vision.patch_embedding.weight[:] = torch.stack([red, -red - blue, blue], dim=1)[..., None, None] / 64
    vision.position_embedding.weight[1:] = constant
    vision.class_embedding[:] = torch.tensor([1, 1, 1, 1, -1, -1, -1, -1])
    model.owlv2.text_model.embeddings.token_embedding.weight[2:] = torch.stack([red, blue])
    model.owlv2.text_projection.weight[:] = model.class_head.dense0.weight[:] = torch.eye(8)
    model.class_head.logit_shift.bias[:] = -0.7
    model.class_head.logit_scale.bias[:] = 19
    model.box_head.dense2.bias[2:] = torch.logit(torch.tensor(2 / 16)) - torch.logit(torch.tensor(1 / 16))
    model.save_pretrained(folder)

    # The text tower reads the token with the highest id, which is then the colour.
    words = Tokenizer(models.WordLevel({"<pad>": 0, "<unk>": 1, "red": 2, "blue": 3}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.Owlv2Processor(
        transformers.Owlv2ImageProcessorPil(size={"height": 128, "width": 128}, image_mean=0.5, image_std=0.5),
        transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>"),
    ).save_pretrained(folder)
    return str(folder)
