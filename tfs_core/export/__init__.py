"""What users take away: tables, a report, a script, a project file."""
