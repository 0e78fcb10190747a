"""The widget in which a reader records, enrols and tests voices."""
