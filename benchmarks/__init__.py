"""Speed and memory beside peer libraries. ``make bench`` runs these; the tests never do."""
