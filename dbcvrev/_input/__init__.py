"""What users pass in, checked: arrays, labels and precomputed distances."""
