# MuSEAgent's tools without web search. Each model is downloaded when a tool first needs it.
defaults: [basic, _self_]

visualize_regions: {_target_: musexp.tools.drawing.VisualizeRegions}
localize_objects: {_target_: musexp.tools.detection.LocalizeObjects}
ocr: {_target_: musexp.tools.ocr.Ocr}
estimate_region_depth: {_target_: musexp.tools.depth.EstimateRegionDepth}
estimate_object_depth: {_target_: musexp.tools.depth.EstimateObjectDepth}
get_image2images_similarity: {_target_: musexp.tools.similarity.ImageToImages}
get_image2texts_similarity: {_target_: musexp.tools.similarity.ImageToTexts}
get_text2images_similarity: {_target_: musexp.tools.similarity.TextToImages}
solve_math_equation: {_target_: musexp.tools.equations.SolveMathEquation}
