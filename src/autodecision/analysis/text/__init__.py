"""Pure functions on text: its size, its parts, its words, figures and quotations."""
