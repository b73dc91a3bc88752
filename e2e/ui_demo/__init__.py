"""`make ui-demo`: jobs in every state for the web view, on a real API server with simulated pods."""
