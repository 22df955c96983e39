"""Sphinx settings. Neither the build nor the built pages use the network."""

import skweak_pairs

project = "skweak_pairs"
author = copyright = "The skweak_pairs developers"
release = skweak_pairs.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates"]
default_role = "literal"
smartquotes = False  # docstrings quote code

autodoc_typehints = "none"
numpydoc_show_class_members = False

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "filename_pattern": r"[\\/]plot_[^\\/]*$",
    "ignore_pattern": r"quickstart\.py",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "write_computation_times": False,
}

html_theme = "pydata_sphinx_theme"
html_title = project
html_show_sourcelink = False
# Leaves room for a full line of code.
html_theme_options = {"secondary_sidebar_items": [], "navbar_center": []}
html_sidebars = {"**": ["pages"]}


def _skip_inherited(app, what, name, member, skip, options):
    """Leave out scikit-learn's own methods, which link into its manual."""
    is_routing = name.startswith("set_") and name.endswith("_request")
    owner = getattr(member, "__module__", None) or ""
    return True if is_routing or owner.startswith("sklearn.") else None


def _escape_shapes(app, what, name, member, options, lines):
    """Keep reST from reading the shape (n_features_in_,) as a link."""
    lines[:] = [line.replace("_in_,)", r"_in\_,)") for line in lines]


def setup(app):
    app.connect("autodoc-process-docstring", _escape_shapes)
    app.connect("autodoc-skip-member", _skip_inherited)
