"""What operators ask of a deployment: doctor, status, forecast, explain and pauses."""
