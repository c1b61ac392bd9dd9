"""What the server keeps and runs for its visitors. Nothing here draws."""
