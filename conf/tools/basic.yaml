# The default: three of MuSEAgent's tools, none of which loads a model.
crop: {_target_: musexp.tools.zoom.Crop}
zoom_in: {_target_: musexp.tools.zoom.ZoomIn}
calculator: {_target_: musexp.tools.calculator.Calculator}
