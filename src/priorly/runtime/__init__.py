"""What every layer runs on: the compiler, threads, notes and safe writes."""
