"""From a preset's text to the series that it asks for."""
