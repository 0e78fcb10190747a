"""Arrays to models and scores. Nothing here knows of files or audio."""
