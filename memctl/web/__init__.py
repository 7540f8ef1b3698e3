"""The browser view. Only `memctl ui` loads this package."""
