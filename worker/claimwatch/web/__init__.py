"""HTTP: metrics, health probes and checks."""
