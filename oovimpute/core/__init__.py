"""What every other part builds on: errors, threads, streams, safe outputs and the compiler."""
