"""Summaries, verdicts, figures and the report page."""
