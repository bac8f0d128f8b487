import probkern

project = "probkern"
author = "The probkern developers"
release = probkern.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
html_theme = "furo"
html_show_copyright = False
exclude_patterns = ["_build"]
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_default_options = {
    "members": True,
    "exclude-members": ", ".join(
        f"set_{method}_request"
        for method in (
            "decision_function",
            "fit",
            "partial_fit",
            "predict",
            "predict_proba",
            "score",
            "split",
        )
    ),
}
napoleon_use_ivar = True
napoleon_use_rtype = False  # or each word of a shape, such as (n_draws,), is sought as a name
