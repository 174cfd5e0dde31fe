"""From files to formulas to statements."""
