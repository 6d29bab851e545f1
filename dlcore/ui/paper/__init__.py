"""The parts of the Sachs and Experiments pages."""
