"""What an agent is asked: cleaned, screened and, if wanted, restated."""
