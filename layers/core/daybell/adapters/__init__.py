"""MongoDB, ActiveMQ, Expo and Secrets Manager. No error leaves here with its driver's text."""
