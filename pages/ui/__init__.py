"""The controls, widgets and shell that the pages share."""
