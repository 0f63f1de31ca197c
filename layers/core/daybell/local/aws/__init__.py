"""Stand-ins for API Gateway, Lambda, its MQ trigger and the broker."""
