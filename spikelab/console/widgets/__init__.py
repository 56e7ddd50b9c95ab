"""Widgets that know nothing of the screen around them."""
