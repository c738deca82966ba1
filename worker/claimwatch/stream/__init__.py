"""Kafka: read, publish, acknowledge, dead-letter. It knows nothing of how a verdict is reached."""
