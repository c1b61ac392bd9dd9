"""Results in, Plotly figures out. Its face is a module for each subject, and the `theme`."""
