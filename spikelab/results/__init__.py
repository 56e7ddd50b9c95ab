"""Stored trials and theory as tables, plots and files."""
