"""What the families share: views of pixels, tasks and threads, taps, and the CPU's features."""
