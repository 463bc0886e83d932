"""Prove that a fix's tests fail before it and pass after it, and measure how strong they are."""
