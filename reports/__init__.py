"""results.json in; terminal, HTML and other renderings out."""
