"""Rendering only: terminal, Markdown, LaTeX, HTML and figures."""
