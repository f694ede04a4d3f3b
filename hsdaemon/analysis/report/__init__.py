"""``report.html``: one page of plots that needs no other file."""
