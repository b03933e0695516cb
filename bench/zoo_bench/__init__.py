"""What the benchmarks share: reading the zoo, calling its kernels from PyTorch, and timing."""
