"""Typer commands and progress display. No logic."""
