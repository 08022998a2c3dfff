"""Plain data: cases, outcomes, results and errors. It imports nothing else of ours."""
