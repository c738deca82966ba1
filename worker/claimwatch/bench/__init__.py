"""Measures speed: of the checker, of the tutorial recipe beside it, and of a worker through Kafka."""
