"""The console's screen for fitting a user's own data."""

from spikelab.console.data.screen import DataScreen

__all__ = ["DataScreen"]
