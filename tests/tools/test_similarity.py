import pytest
from PIL import Image, ImageDraw

from musexp.core.concurrency import gather
from musexp.core.picture import Picture
from musexp.tools.similarity import ImageToImages, ImageToTexts, TextToImages
from tests.support.scenes import desk_with, use


def shape(kind, colour, margin):
    image = Image.new("RGB", (224, 224), "white")
    getattr(ImageDraw.Draw(image), kind)((margin, margin, 224 - margin, 224 - margin), colour)
    return Picture.from_image(image)


@pytest.mark.real_models
async def test_siglip_matches_shapes_to_their_names_and_to_each_other(workbench):
    desk = desk_with(
        workbench, shape("ellipse", "red", 40), shape("rectangle", "blue", 40), shape("ellipse", "red", 60)
    )
    texts, images, alike = await gather(
        [
            use(ImageToTexts(), desk, image="img_1", texts=["a red circle", "a blue square", "a dog " * 80]),
            use(TextToImages(), desk, text="a red circle", images=["img_1", "img_0"]),
            use(ImageToImages(), desk, image="img_0", other_images=["img_2", "img_1"]),
        ]
    )
    assert texts.text.endswith('Best: "a blue square" (index 1).')
    assert images.text.endswith("Best: img_0 (index 1).")
    assert alike.text.endswith("Best: img_2 (index 0).")
    assert "img_0: 1.000" in (await use(ImageToImages(), desk, image="img_0", other_images=["img_0"])).text


@pytest.mark.parametrize(
    ("tool", "arguments", "fault"),
    [
        (ImageToTexts(), {"image": "img_0", "texts": []}, "at least 1"),
        (ImageToTexts(), {"image": "img_0", "texts": "a cat"}, "array"),
        (TextToImages(), {"text": "", "images": ["img_0"]}, "at least 1 character"),
        (ImageToImages(), {"image": "img_0", "other_images": ["img_0"] * 21}, "at most 20"),
    ],
)
async def test_bad_candidates_are_explained(desk, tool, arguments, fault):
    assert fault in (await use(tool, desk, **arguments)).text
