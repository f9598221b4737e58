"""Who is calling, and as whom they may act."""
