"""From LaTeX source to items: what a reader of the typeset formula would see."""
