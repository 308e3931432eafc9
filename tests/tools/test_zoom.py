import pytest

from musexp.tools.drawing import VisualizeRegions
from musexp.tools.zoom import Crop, ZoomIn, ZoomRegion
from tests.support.scenes import desk_with, quarters, use

RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)


def content(observation):
    [picture] = observation.pictures
    image = picture.open()
    assert image.size == picture.size
    return image.size, [colour for _, colour in image.getcolors()]


async def test_crop_reads_the_full_picture_whatever_the_policy_saw(workbench):
    desk = desk_with(workbench, quarters(), boxes="pixels", max_pixels=40 * 20)
    seen = await use(Crop(), desk, image="img_0", bbox_2d=[20, 0, 40, 10])
    assert content(seen) == ((200, 100), [GREEN])
    assert seen.text == "Cropped to [20, 0, 40, 10]."


async def test_zoom_enlarges_the_box(desk):
    assert content(await use(ZoomIn(), desk, image="img_0", bbox_2d=[0, 0.5, 0.5, 1], zoom_factor=2.5)) == (
        (500, 250),
        [BLUE],
    )


@pytest.mark.parametrize(("limit", "size", "factor"), [(80_000, (400, 200), 2), (100, (200, 100), 1)])
async def test_a_huge_zoom_stops_at_the_limit_and_says_so(desk, limit, size, factor):
    seen = await use(ZoomIn(max_pixels=limit), desk, image="img_0", bbox_2d=[0, 0, 0.5, 0.5], zoom_factor=1e308)
    assert content(seen) == (size, [RED])
    assert f"factor of {factor}, the most" in seen.text


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"zoom_factor": 1}, "zoom_factor: Input should be greater than 1"),
        ({"zoom_factor": float("inf")}, "finite"),
        ({"bbox_2d": [0, 0, float("nan"), 1]}, "finite"),
        ({"bbox_2d": [0, 0, 1]}, "at least 4"),
        ({"bbox_2d": [1, 1, 0, 0]}, "inverted"),
        ({"bbox_2d": [0, 0, 1, 0.005]}, "too thin"),
        ({"image": 0}, "there is no image 0"),
    ],
)
async def test_a_bad_zoom_is_explained(desk, change, fault):
    seen = await use(ZoomIn(), desk, **{"image": "img_0", "bbox_2d": [0, 0, 1, 1], "zoom_factor": 2, **change})
    assert fault in seen.text
    assert not seen.pictures


async def test_the_openings_of_zoom_show_each_quarter_of_the_first_picture(desk):
    desk.add(quarters((10, 10)))
    shown = {
        opening["region"]: content(await use(ZoomRegion(), desk, **opening)) for opening in ZoomRegion().openings()
    }
    colours = {"top-left": RED, "top-right": GREEN, "bottom-left": BLUE, "bottom-right": YELLOW}
    assert shown == {region: ((200, 100), [colour]) for region, colour in colours.items()}


async def test_zoom_by_region_needs_a_picture_and_a_known_region(workbench, desk):
    assert "no image" in (await use(ZoomRegion(), desk_with(workbench), region="top-left")).text
    assert "'bottom-right'" in (await use(ZoomRegion(), desk, region="middle")).text


async def test_regions_are_drawn_on_a_copy(desk):
    regions = [{"bbox_2d": [0.25, 0.25, 0.75, 0.75], "label": "middle"}]
    [marked] = (await use(VisualizeRegions(), desk, image="img_0", regions=regions, color="#000", width=3)).pictures
    image = marked.open()
    assert [image.getpixel((x, 70)) for x in (99, 100, 102, 103)] == [RED, (0, 0, 0), (0, 0, 0), RED]
    assert len(image.crop((100, 30, 150, 50)).getcolors(10**4)) > 1
    assert len(desk.pictures["img_0"].open().getcolors()) == 4


async def test_lines_stay_visible_in_the_capped_picture(workbench):
    desk = desk_with(workbench, quarters((2000, 1000)), max_pixels=200 * 100)
    regions = [{"bbox_2d": [0.25, 0.25, 0.75, 0.75]}]
    [marked] = (await use(VisualizeRegions(), desk, image="img_0", regions=regions, color="black")).pictures
    assert max(marked.capped(desk.max_pixels).open().getpixel((50, 35))) < 50


@pytest.mark.parametrize("label", ["two\nlines", "標識", "\0", "W" * 100])
async def test_any_label_can_be_drawn_on_the_smallest_box(desk, label):
    regions = [{"bbox_2d": [0, 0, 0.003, 0.005], "label": label}]
    [marked] = (
        await use(VisualizeRegions(), desk, image="img_0", regions=regions, color="rgb(999,0,0)", width=20)
    ).pictures
    assert marked.open().size == (400, 200)


@pytest.mark.parametrize(
    ("change", "fault"),
    [({"color": "reddish"}, "unknown color"), ({"width": 10**9}, "width"), ({"regions": []}, "at least 1")],
)
async def test_a_bad_drawing_is_explained(desk, change, fault):
    seen = await use(VisualizeRegions(), desk, **{"image": "img_0", "regions": [{"bbox_2d": [0, 0, 1, 1]}], **change})
    assert fault in seen.text


async def test_pictures_that_differ_have_different_digests(desk):
    box, other = [0, 0, 0.5, 0.5], [0.5, 0, 1, 0.5]
    calls = [
        *((Crop(), {"bbox_2d": each}) for each in (box, other)),
        *((ZoomIn(), {"bbox_2d": each, "zoom_factor": factor}) for each in (box, other) for factor in (2, 3)),
        *(
            (VisualizeRegions(), {"regions": [{"bbox_2d": box}], **style})
            for style in ({}, {"color": "blue"}, {"width": 5})
        ),
        *((VisualizeRegions(), {"regions": [each]}) for each in ({"bbox_2d": other}, {"bbox_2d": box, "label": "a"})),
    ]
    digests = {(await use(tool, desk, image="img_0", **arguments)).pictures[0].digest for tool, arguments in calls}
    assert len(digests) == len(calls)
