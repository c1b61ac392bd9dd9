"""What the pages share: the workspace, jobs, controls and widgets."""
