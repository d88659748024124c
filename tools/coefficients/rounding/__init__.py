"""The search for constants with which every 16-bit result is correctly rounded."""
