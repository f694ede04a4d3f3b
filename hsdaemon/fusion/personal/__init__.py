"""Fitting the estimates to one participant: from their self-reports, and from their past."""
