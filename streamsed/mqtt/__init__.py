"""MQTT: what a node publishes, the commands that it takes, and the embedded broker."""
