"""What each community is: enrichment, automatic names and user edits."""
