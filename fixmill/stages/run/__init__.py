"""Run agents: what was typed is an order, which gives a request, whose open slots are filled."""
