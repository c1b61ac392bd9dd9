"""Files, domains and the arrays made from them."""
