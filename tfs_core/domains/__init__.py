"""Tables in, `Domains` out: matching, column types and advice."""
