"""Turns weights into a built model. It runs in a child process, so a worker keeps none of its memory."""
