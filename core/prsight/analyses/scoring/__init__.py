"""Applying weights from elsewhere, and exporting them."""
