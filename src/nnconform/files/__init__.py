"""Case files, baselines, corpora and results on disk, with their migrations."""
