"""Rules that read English text: names, kinds, action items, and how two statements differ."""
