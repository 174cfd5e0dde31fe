"""A derivation as terminal text, LaTeX, Markdown or a web page."""
