"""Choose parameters by cross-validation. A method is known here only by its grid and by ``score_settings``."""
