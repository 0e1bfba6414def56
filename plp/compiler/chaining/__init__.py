"""Forward chaining: run the rules from causes to effects, and decide each choice when it is met."""
