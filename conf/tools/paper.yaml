# All 13 of MuSEAgent's tools. Web search needs SERPER_API_KEY, and can find a benchmark's answers.
defaults: [offline, _self_]

web_search: {_target_: musexp.tools.web.WebSearch}
