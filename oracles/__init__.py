"""What "still fails" means: runners make an Outcome, a reader makes it a Failure, and oracles match Failures."""
