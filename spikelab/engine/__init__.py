"""Computing the trials that a run lacks, and keeping them safe."""
