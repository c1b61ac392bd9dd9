"""The dashboard: one thin script a page, on what `pages.common` shares."""
