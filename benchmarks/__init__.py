"""Side-by-side timings against llvm-reduce. `make bench` runs them."""
