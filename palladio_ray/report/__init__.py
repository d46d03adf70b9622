"""Tables in, figures and a self-contained HTML page out."""
