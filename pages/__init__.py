"""The dashboard: one thin script a page, on the machinery in `server` and the widgets in `ui`."""
