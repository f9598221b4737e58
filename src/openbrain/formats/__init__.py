"""One reader or writer per import and export format."""
