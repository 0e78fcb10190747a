"""From the Markdown sources to the built pages and to notebooks."""
