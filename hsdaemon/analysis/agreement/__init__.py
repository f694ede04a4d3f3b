"""How well raters agree with the system (LEIDO) and with each other (CHRIS), after Choy et al."""
