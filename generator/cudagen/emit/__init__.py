"""From the IR to the text of files. Only this package imports jinja2."""
