"""The demo: an embedded broker, the real worker, sample traffic and a live view."""
