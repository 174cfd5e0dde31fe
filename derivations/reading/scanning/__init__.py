"""From a file's text to the places of its formulas, comments and headings."""
