import re

import numpy as np
import pytest
from PIL import Image

from musexp.core.concurrency import gather
from musexp.core.picture import Picture
from musexp.tools.depth import DepthEstimator, EstimateObjectDepth, EstimateRegionDepth
from tests.support.scenes import desk_with, quarters, use


class Staircase(DepthEstimator):
    """Every picture recedes from left to right in five steps, from 0 to 1."""

    def load(self, device, dtype):
        return lambda items: [np.tile(np.linspace(0, 1, 5), (3, 1)) for _ in items]


def save_random_depth_anything(folder, kind):
    import torch
    import transformers

    torch.manual_seed(0)
    backbone = transformers.Dinov2Config(
        image_size=56,
        hidden_size=8,
        num_hidden_layers=4,
        num_attention_heads=1,
        out_indices=[1, 2, 3, 4],
        reshape_hidden_states=False,
    )
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=8,
        neck_hidden_sizes=[8] * 4,
        fusion_hidden_size=8,
        head_hidden_size=8,
        initializer_range=0.15,
        depth_estimation_type=kind,
    )
    model = transformers.DepthAnythingForDepthEstimation(config).requires_grad_(False).eval()
    model.head.conv3.weight.abs_()
    processor = transformers.DPTImageProcessorPil(
        size={"height": 56, "width": 56}, keep_aspect_ratio=True, ensure_multiple_of=14
    )
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return lambda picture: model(**processor(picture.open(), return_tensors="pt")).predicted_depth[0].numpy()


@pytest.mark.parametrize(
    ("box", "mode", "depth"),
    [
        ([0.2, 0, 0.8, 1], {}, "mean depth is 0.500"),
        ([0.2, 0, 0.8, 1], {"mode": "min"}, "min depth is 0.250"),
        ([0.2, 0, 0.8, 1], {"mode": "max"}, "max depth is 0.750"),
        ([0.995, 0.99, 1, 1], {}, "mean depth is 1.000"),
        ([0, 0, 1, 1], {"mode": "median"}, "'mean', 'min' or 'max'"),
        ([0, 0, 0, 1], {}, "is empty"),
    ],
)
async def test_a_region_gets_its_depth_or_a_reason(desk, box, mode, depth):
    assert (
        depth in (await use(EstimateRegionDepth(estimator=Staircase()), desk, image="img_0", bbox_2d=box, **mode)).text
    )


async def test_an_object_gets_the_depth_of_its_box(workbench, scene, detector):
    tool, desk = (
        EstimateObjectDepth(detector=detector, estimator=Staircase()),
        desk_with(workbench, scene, boxes="thousand"),
    )
    door, sign, cat = [
        (await use(tool, desk, image="img_0", object=name, mode="min")).text
        for name in ("blue door", "red sign", "cat")
    ]
    assert re.match(r"The min depth of blue door at \[12\d, 22\d, 25\d, 44\d\] is 0.000", door)
    assert "is 0.750" in sign
    assert cat.startswith("Found no cat")


@pytest.mark.parametrize(("kind", "correlation"), [("relative", -1), ("metric", 1)])
async def test_smaller_is_nearer_for_either_kind_of_checkpoint(workbench, tmp_path, kind, correlation):
    predict = save_random_depth_anything(tmp_path, kind)
    square, strip = quarters((56, 56)), Picture.from_image(Image.new("RGB", (300, 3)))
    estimator = DepthEstimator(model=str(tmp_path))
    depths, of_strip = await gather(estimator.perceive(workbench, picture=picture) for picture in (square, strip))
    assert np.corrcoef(depths.ravel(), predict(square).ravel())[0, 1] == pytest.approx(correlation, abs=1e-3)
    assert (depths.min(), depths.max(), of_strip.shape) == (0, 1, (56, 56))
