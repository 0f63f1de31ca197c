"""MongoDB, ActiveMQ, Expo and Secrets Manager. The drivers' exceptions, which can quote private data, stay in here."""
